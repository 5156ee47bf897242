//! Wire in a command: compiling it against the running level, and evaluating it.

use serde_json::json;

use super::history::Move;
use super::{CommandError, Result, Session};
use crate::api::{locate, locate_all};
use crate::check::CommandContext;
use crate::check::tree::{Expr, ExprKind};
use crate::limits::Limits;
use crate::program::{FnId, FnKind};
use crate::replay::present_in;
use crate::runtime::{Call, FrameInfo, Handle};
use crate::syntax::ast::{self, Block, Snippet, Stmt, StmtKind};
use crate::syntax::{Diagnostic, Span, parse_expr, parse_snippet};
use crate::value::{TypeId, Value};
use crate::{Error, Location, verify};

/// Compiled code, with all that it takes to call it.
#[derive(Clone, Debug)]
pub struct Probe {
    pub function: FnId,
    /// `self`, `caller` and `activator`.
    pub roles: [Handle; 3],
    pub args: Vec<Value>,
    pub span: Span,
    pub is_pure: bool,
}

/// Whose names a command sees.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    World,
    /// Those of the handler in which the level has stopped, if it has.
    Here,
}

impl Probe {
    pub fn call(&self) -> Call<'_> {
        Call { function: self.function, roles: self.roles, args: &self.args }
    }
}

impl Session<'_> {
    /// A line that is Wire: statements, an expression or declarations.
    pub(super) fn wire(&mut self, span: Span) -> Result {
        let is_let = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Let { .. });
        let block = match self.parse(span, parse_snippet)? {
            Snippet::Statements(block)
                if self.attached.is_none() || !block.stmts.iter().any(is_let) =>
            {
                block
            }
            // It refuses both.
            _ if self.attached.is_some() => return self.command_game(span).map(drop),
            Snippet::Statements(block) => block,
            Snippet::Declarations(declarations) => return self.declare(span, &declarations),
        };
        let probe = self.compile_either(&block, None)?;
        let has_value =
            self.level().program.schema.functions[probe.function].result != TypeId::VOID;
        if let Some(value) = self.run(&probe)?.filter(|_| has_value) {
            let fields = json!({ "value": value.to_json() });
            self.reply_as(&value.quoted().to_string(), "value", fields);
        }
        Ok(())
    }

    /// Runs code as a command. It has no value after a fault or a stop.
    pub(super) fn run(&mut self, probe: &Probe) -> Result<Option<Value>> {
        // If it faults, it runs again below, so that the fault is traced like any other.
        if probe.is_pure
            && let Ok(value) = self.read(probe)
        {
            return Ok(Some(value));
        }
        if self.attached.is_some() {
            return self.command_game(probe.span);
        }
        let Probe { function, roles, args, .. } = probe.clone();
        self.command(Move::Call { function, roles, args, command: self.at })
    }

    pub(super) fn read(&mut self, probe: &Probe) -> Result<Value> {
        let value = self.history.query(probe.call());
        value.map_err(|message| Diagnostic::error("no-value", probe.span, message).into())
    }

    /// The value of an expression that changes nothing. At a stop it sees the handler's names.
    pub fn value_of(&mut self, text: &str) -> std::result::Result<Value, Error> {
        self.at = self.add_typed(text.into());
        let value = self.evaluate(self.at, None);
        value.map_err(|errors| Error::Invalid(locate_all(&self.level().sources, &errors.0)))
    }

    /// The value of a pure expression.
    pub(super) fn evaluate(&mut self, span: Span, expected: Option<TypeId>) -> Result<Value> {
        let probe = self.probe(span, expected, Scope::Here)?;
        self.read(&probe)
    }

    /// Compiles a pure expression.
    pub(super) fn probe(&mut self, span: Span, ty: Option<TypeId>, scope: Scope) -> Result<Probe> {
        let block = self.expression(span)?;
        self.compile(&block, ty, true, scope)
    }

    pub(super) fn expression(&self, span: Span) -> Result<Block> {
        self.parse(span, parse_expr).map(as_block)
    }

    pub(super) fn evaluate_tree(&mut self, value: ast::Expr, ty: TypeId) -> Result<Value> {
        let probe = self.compile(&as_block(value), Some(ty), true, Scope::Here)?;
        self.read(&probe)
    }

    pub(super) fn parse<T>(
        &self,
        span: Span,
        parser: fn(&str, Span, &Limits, &mut Vec<Diagnostic>) -> T,
    ) -> Result<T> {
        let (text, mut errors) = (&self.level().sources.file(span.file).text, vec![]);
        let tree = parser(text, span, self.world().limits(), &mut errors);
        if errors.iter().any(Diagnostic::is_error) { Err(CommandError(errors)) } else { Ok(tree) }
    }

    /// What is pure stays out of the history, so that `undo` passes over it.
    pub(super) fn compile_either(&mut self, block: &Block, ty: Option<TypeId>) -> Result<Probe> {
        if let [Stmt { kind: StmtKind::Expr(_), .. }] = block.stmts.as_slice()
            && let Ok(mut probe) = self.compile(block, ty, true, Scope::Here)
        {
            // A condition is only asked, so it is not traced.
            // Nor may looking into the middle of a recording put an end to it.
            let is_midway = self.has_tape_left() || self.tape().is_some() && self.is_paused();
            probe.is_pure = ty.is_some() || is_midway || !self.may_call_host(probe.function);
            return Ok(probe);
        }
        self.compile(block, ty, false, Scope::Here)
    }

    /// A host's function with a result counts as pure, but a call of it must show in the trace.
    pub(super) fn may_call_host(&self, function: FnId) -> bool {
        let hosts = &self.level().program.schema.hosts;
        let is_call = |code: &Expr| {
            matches!(
                code.kind,
                ExprKind::Host { .. } | ExprKind::Call { .. } | ExprKind::Method { .. }
            )
        };
        hosts.iter().any(|host| host.result != TypeId::VOID)
            && self.level().bodies[function.index()].code.contains(is_call)
    }

    fn compile(
        &mut self,
        block: &Block,
        ty: Option<TypeId>,
        pure: bool,
        scope: Scope,
    ) -> Result<Probe> {
        let present = present_in(self.level(), self.world(), block.span);
        let mut context = CommandContext {
            expected: ty,
            pure,
            present,
            level: self.current_level(),
            ..CommandContext::default()
        };
        let (mut roles, mut args) = ([Handle::WORLD, Handle::NONE, Handle::NONE], vec![]);
        if let Some(frame) = self.frame().filter(|_| scope == Scope::Here) {
            let (program, world) = (&self.level().program, self.world());
            context.class = world.class_of(program, frame.this);
            context.state = program.schema.functions[frame.function].state;
            context.file = Some(program.schema.functions[frame.function].span.file);
            for (name, ty, value) in self.locals_of(&frame) {
                context.locals.push((name, ty));
                args.push(value);
            }
            roles = [frame.this, frame.caller, frame.activator];
        }
        let function = match self.history.level_mut().add_command(block, &context) {
            Ok(function) => function,
            Err(errors) => {
                let condition = self.property_named(block.span);
                let span = self.add_typed(condition.ok_or(CommandError(errors))?);
                return self.probe(span, ty, Scope::World);
            }
        };
        // A command's fires go out in the name of its `caller`, which must be nobody.
        let code = &self.level().bodies[function.index()].code;
        if code.contains(|part| matches!(part.kind, ExprKind::Fire(_))) {
            roles[1] = Handle::NONE;
        }
        Ok(Probe { function, roles, args, span: block.span, is_pure: pure })
    }

    /// The condition of the goal or invariant whose name is all of this text, and nothing else's.
    fn property_named(&self, span: Span) -> Option<String> {
        let (schema, name) = (&self.level().program.schema, self.text(span).trim());
        let property =
            schema.goals.iter().chain(&schema.invariants).find(|one| one.name == name)?;
        (!self.is_name(name)).then(|| verify::condition_text(self.level(), property.condition))
    }

    /// The handler in which the level has stopped.
    pub(super) fn frame(&self) -> Option<FrameInfo> {
        let (program, world) = (&self.level().program, self.world());
        let is_own =
            |frame: &FrameInfo| program.schema.functions[frame.function].kind != FnKind::Command;
        world.running(program).next().filter(|f| is_own(f) && world.is_readable(f.this))
    }

    /// What runs next, if the level has stopped in a handler.
    pub fn location(&self) -> Option<Location> {
        Some(locate(&self.level().sources, self.level().program.site(self.frame()?.pc)?.span))
    }

    /// Of two with one name, only the inner.
    pub(super) fn locals_of(&self, frame: &FrameInfo) -> Vec<(String, TypeId, Value)> {
        let mut visible: Vec<(String, TypeId, Value)> = vec![];
        for local in self.world().locals(&self.level().program, frame) {
            visible.retain(|outer| outer.0 != local.0);
            visible.push(local);
        }
        visible
    }

    /// A number of ticks, or a time.
    pub(super) fn ticks(&mut self, span: Span) -> Result<i64> {
        if let Ok(ticks) = self.text(span).parse::<u32>() {
            return Ok(ticks.into());
        }
        let error = |message| Diagnostic::error("usage", span, message);
        match self.evaluate(span, None)? {
            Value::Int(ticks @ 0..) | Value::Time(ticks @ 0..) => Ok(ticks),
            Value::Int(_) | Value::Time(_) => {
                Err(error("this cannot be negative").hint("`back` goes back in time").into())
            }
            _ => Err(error("expected a number of ticks or a time")
                .hint("as in `30` or `0.5s`")
                .into()),
        }
    }
}

pub fn as_block(value: ast::Expr) -> Block {
    let span = value.span;
    Block { stmts: vec![Stmt { kind: StmtKind::Expr(value), span }], span }
}
