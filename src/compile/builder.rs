//! One function under construction: its registers, what they own, and its labels.

use super::reach::Functions;
use crate::check::tree::{Body, LocalId};
use crate::id;
use crate::program::{FnId, FnKind, Held, HeldId, Op, Pc, Program, REGISTERS, Reg, Site, Write};
use crate::syntax::{Diagnostic, Span};
use crate::value::{TypeId, Types};

#[derive(Clone, Copy)]
pub struct Label(pub Pc);

/// The registers in use at some point. They are taken and given back like a stack.
#[derive(Clone, Copy)]
pub struct Mark {
    next: usize,
    held: Option<HeldId>,
}

/// Where `break` and `continue` go, and what each must release on its way.
pub struct Exits {
    pub mark: Mark,
    pub next_iteration: Label,
    pub end: Label,
}

pub struct Builder<'a> {
    pub program: &'a mut Program,
    pub body: &'a Body,
    pub function: FnId,
    /// A command is compiled without these.
    pub functions: Option<&'a Functions>,
    /// Whether this code may run while a condition is tested, and so must say what it reads.
    pub tracks: bool,
    /// While a condition itself is compiled: the bits of the keys of `self` that it reads.
    pub own_topics: Option<u32>,
    /// The source of the instructions being made.
    pub span: Span,
    pub loops: Vec<Exits>,
    /// How many values are being computed around this point. A handler can wait only at none.
    pub open_values: usize,
    locals: Vec<Reg>,
    top: Mark,
    most_registers: usize,
    labels: Vec<Pc>,
    error: Option<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a mut Program, function: FnId, body: &'a Body) -> Self {
        let span = program.schema.functions[function].span;
        Self {
            program,
            body,
            function,
            functions: None,
            tracks: false,
            own_topics: None,
            span,
            loops: vec![],
            open_values: 0,
            locals: vec![0; body.locals.len()],
            top: Mark::EMPTY,
            most_registers: 0,
            labels: vec![],
            error: None,
        }
    }

    /// Says how many registers the function needs.
    pub fn build(mut self) -> Result<usize, Diagnostic> {
        let start = self.program.code.len();
        let entries = &mut self.program.entries;
        entries.resize(entries.len().max(self.function.index() + 1), Op::ENDED);
        entries[self.function.index()] = start as Pc;

        let params = self.types().members(self.program.schema.functions[self.function].params);
        for (index, (_, ty)) in params.into_iter().enumerate() {
            let register = self.allocate(ty);
            self.bind(index.into(), register);
        }
        let span = self.span;
        self.statement(&self.body.code);
        // The last instruction belongs to the closing brace.
        self.span = Span { start: span.end.saturating_sub(1).max(span.start), ..span };
        self.return_from(None);

        for to in self.program.code[start..].iter_mut().filter_map(Op::target_mut) {
            *to = self.labels[*to as usize];
        }
        self.error.map_or(Ok(self.most_registers), Err)
    }

    pub fn types(&self) -> &Types {
        &self.program.schema.types
    }

    pub fn size(&self, ty: TypeId) -> usize {
        self.types().size(ty)
    }

    pub fn is_counted(&self, ty: TypeId) -> bool {
        !self.types().layout(ty).references.is_empty()
    }

    pub fn kind(&self) -> FnKind {
        self.program.schema.functions[self.function].kind
    }

    pub fn fail(&mut self, error: Diagnostic) {
        self.error.get_or_insert(error);
    }

    pub fn emit(&mut self, op: Op) {
        self.emit_write(op, None);
    }

    /// Emits what `make` gives, once it has computed the operands, which have spans of their own.
    pub fn emit_last(&mut self, make: impl FnOnce(&mut Self) -> Op) {
        let span = self.span;
        let op = make(self);
        self.span = span;
        self.emit(op);
    }

    /// A first value is no event.
    pub fn emit_write(&mut self, op: Op, write: Option<Write>) {
        let write = write.filter(|_| !matches!(self.kind(), FnKind::Setup(_)));
        let site =
            Site { span: self.span, function: self.function, held: self.top.held, write, test: 0 };
        self.program.code.push(op);
        self.program.sites.push(site);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as Pc - 1)
    }

    pub fn place_label(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.program.code.len() as Pc;
    }

    pub fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place_label(label);
        label
    }

    pub fn mark(&self) -> Mark {
        self.top
    }

    /// The first register that is not in use.
    pub fn free_register(&self) -> Reg {
        self.top.next as Reg
    }

    pub fn allocate(&mut self, ty: TypeId) -> Reg {
        self.allocate_slots(self.size(ty))
    }

    /// After an error it gives register 0. The code is never run then.
    pub fn allocate_slots(&mut self, count: usize) -> Reg {
        if self.top.next + count >= REGISTERS {
            self.fail(super::too_many_values(self.span));
            return 0;
        }
        self.top.next += count;
        self.most_registers = self.most_registers.max(self.top.next);
        (self.top.next - count) as Reg
    }

    /// Whether nothing lies above these registers, so that more may be built on them.
    pub fn is_on_top(&self, first: Reg, count: usize) -> bool {
        usize::from(first) + count == self.top.next
    }

    pub fn deallocate(&mut self, count: usize) {
        self.top.next -= count;
    }

    /// Says that a temporary now owns its value, which must be released however the code ends.
    pub fn hold(&mut self, register: Reg, ty: TypeId) {
        if self.is_counted(ty) {
            self.keep(register, ty, String::new());
        }
    }

    /// The same for a value of any type that may have to outlast a wait.
    pub fn keep(&mut self, register: Reg, ty: TypeId, name: String) {
        let held = Held { outer: self.top.held, register, ty, name };
        self.top.held = Some(id::push(&mut self.program.held, held));
    }

    pub fn bind(&mut self, local: LocalId, register: Reg) {
        self.alias(local, register);
        let local = &self.body.locals[local];
        self.keep(register, local.ty, local.name.clone());
    }

    /// Gives a local a register whose value it does not own.
    pub fn alias(&mut self, local: LocalId, register: Reg) {
        self.locals[local.index()] = register;
    }

    pub fn local(&self, local: LocalId) -> Reg {
        self.locals[local.index()]
    }

    /// Releases all that was held since a mark, and gives back its registers.
    pub fn release_to(&mut self, mark: Mark) {
        while let Some(id) = self.top.held.filter(|_| self.top.held != mark.held) {
            let Held { outer, register, ty, .. } = self.program.held[id];
            self.top.held = outer;
            self.each_reference(register, ty, |a| Op::Release { a });
        }
        self.top = mark;
    }

    /// Releases back to a mark, on a path that ends with what `leave` emits.
    pub fn leave_to(&mut self, mark: Mark, leave: impl FnOnce(&mut Self)) {
        let (here, first) = (self.mark(), self.program.code.len());
        self.release_to(mark);
        leave(self);
        // A debugger that stops before all this still has the locals.
        self.program.sites[first].held = here.held;
        self.reset(here);
    }

    /// Goes back to a mark without code: the values have a new owner, or were released on a path
    /// that does not come here.
    pub fn reset(&mut self, mark: Mark) {
        self.top = mark;
    }

    /// Whether `release_to` would need any code.
    pub fn owns_since(&self, mark: Mark) -> bool {
        let ids = std::iter::successors(self.top.held, |&id| self.program.held[id].outer);
        ids.take_while(|&id| Some(id) != mark.held)
            .any(|id| self.is_counted(self.program.held[id].ty))
    }

    /// Runs `build` and then releases its temporaries.
    pub fn scoped(&mut self, build: impl FnOnce(&mut Self)) {
        let mark = self.mark();
        build(self);
        self.release_to(mark);
    }

    pub fn retain(&mut self, register: Reg, ty: TypeId) {
        self.each_reference(register, ty, |a| Op::Retain { a });
    }

    fn each_reference(&mut self, register: Reg, ty: TypeId, op: fn(Reg) -> Op) {
        for at in self.types().layout(ty).references.clone() {
            self.emit(op(offset(register, at.into())));
        }
    }

    /// Copies slots, without counting references. The ranges may overlap if `d` comes first.
    pub fn copy(&mut self, d: Reg, a: Reg, count: usize) {
        if d != a {
            self.in_runs(count, |at, is_vector| {
                let (d, a) = (offset(d, at), offset(a, at));
                if is_vector { Op::Move3 { d, a } } else { Op::Move { d, a } }
            });
        }
    }

    /// Covers `count` slots with instructions that take three where they can, and else one.
    pub fn in_runs(&mut self, count: usize, op: impl Fn(usize, bool) -> Op) {
        let singles = count - count % 3;
        for at in (0..singles).step_by(3).chain(singles..count) {
            self.emit(op(at, at < singles));
        }
    }
}

impl Mark {
    /// Before even the parameters.
    pub const EMPTY: Self = Self { next: 0, held: None };
}

/// It wraps only in a function that has already been refused as too large.
pub fn offset(register: Reg, slots: usize) -> Reg {
    register.wrapping_add(slots as Reg)
}
