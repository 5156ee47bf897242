//! The stack of frames, and the ways onto it and off it.

use super::{Machine, Task};
use crate::program::{Op, Pc, REGISTERS, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::names::NameId;
use crate::runtime::timers::Addressee;
use crate::runtime::{Handle, World};
use crate::value::{ClassId, TypeId};

/// The slots that a frame can reach. The spare ones let any register start a vector or a shape
/// without a bounds check.
pub const WINDOW: usize = REGISTERS + 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// A `fn` or a `super`, which belongs to the handler below.
    Call,
    Handler,
    /// It runs the tasks above its mark, one by one. Its registers are their arguments.
    Batch,
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub this: Handle,
    pub caller: Handle,
    pub activator: Handle,
    /// The next instruction.
    pub pc: Pc,
    /// Where its registers start in the stack.
    pub base: u32,
    /// Where the keys of `this` start in the arena.
    pub keys: u32,
    /// For a batch: the length of the agenda without its tasks.
    pub mark: u32,
    /// For a batch: the tuple in its registers.
    pub args: TypeId,
    /// How many fires, emits and changes of state led here without a delay.
    pub depth: u16,
    pub kind: FrameKind,
    /// Whether the run paused before `pc`, rather than in the instruction before it.
    pub is_interrupted: bool,
}

impl Frame {
    /// The instruction that it is in, or is paused at.
    #[inline]
    pub fn current(&self) -> Pc {
        if self.is_interrupted || self.pc <= Op::ENDED { self.pc } else { self.pc - 1 }
    }

    #[inline]
    pub fn roles(&self) -> Roles {
        Roles { this: self.this, caller: self.caller, activator: self.activator }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Roles {
    pub this: Handle,
    pub caller: Handle,
    pub activator: Handle,
}

impl From<[Handle; 3]> for Roles {
    fn from([this, caller, activator]: [Handle; 3]) -> Self {
        Self { this, caller, activator }
    }
}

impl Roles {
    /// For what an entity does of itself.
    #[inline]
    pub fn alone(this: Handle) -> Self {
        Self { this, caller: this, activator: this }
    }

    /// Settles what `!self` and its like mean.
    #[inline]
    pub fn address(self, name: NameId, class: ClassId) -> Addressee {
        let entity = match name {
            NameId::SELF => self.this,
            NameId::CALLER => self.caller,
            NameId::ACTIVATOR => self.activator,
            _ => Handle::NONE,
        };
        Addressee { name, entity, class }
    }
}

impl World {
    #[inline]
    fn reserve_window(&mut self, base: u32) {
        if self.stack.len() < base as usize + 2 * WINDOW {
            self.stack.resize(base as usize + 4 * WINDOW, 0);
        }
    }

    #[inline]
    pub(super) fn push_frame(
        &mut self,
        kind: FrameKind,
        pc: Pc,
        base: u32,
        roles: Roles,
        depth: u16,
    ) {
        self.reserve_window(base);
        let Roles { this, caller, activator } = roles;
        self.frames.push(Frame {
            this,
            caller,
            activator,
            pc,
            base,
            keys: self.entities.readable(this).map_or(0, |entity| entity.keys),
            mark: self.agenda.len() as u32,
            args: TypeId::NO_PARAMS,
            depth,
            kind,
            is_interrupted: false,
        });
    }

    pub(super) fn open_root(&mut self, pc: Pc, base: u32, mark: usize) {
        self.push_frame(FrameKind::Batch, pc, base, Roles::alone(Handle::WORLD), 0);
        self.top_mut().mark = mark as u32;
    }

    /// Gives the batch on top its arguments, which it will own, and its roles.
    pub(super) fn give_batch(&mut self, ty: TypeId, args: &[u64], roles: Roles) {
        let base = self.top().base as usize;
        self.stack[base..base + args.len()].copy_from_slice(args);
        let frame = self.top_mut();
        (frame.this, frame.caller, frame.activator) = (roles.this, roles.caller, roles.activator);
        frame.args = ty;
    }

    #[inline]
    pub(super) fn top(&self) -> &Frame {
        self.frames.last().expect("the VM runs only while it has a frame")
    }

    #[inline]
    pub(super) fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the VM runs only while it has a frame")
    }
}

impl Machine<'_> {
    /// Where a register of the running frame is in the stack.
    #[inline]
    pub(super) fn at(&self, register: Reg) -> usize {
        self.world.top().base as usize + usize::from(register)
    }

    #[inline]
    pub(super) fn get(&self, register: Reg) -> u64 {
        self.world.stack[self.at(register)]
    }

    /// The slots from a register on.
    #[inline]
    pub(super) fn slots(&self, register: Reg) -> &[u64] {
        &self.world.stack[self.at(register)..]
    }

    #[inline]
    pub(super) fn put<const N: usize>(&mut self, register: Reg, slots: [u64; N]) {
        let at = self.at(register);
        self.world.stack[at..at + N].copy_from_slice(&slots);
    }

    /// A place in the stack above all of the running frame's registers.
    #[inline]
    pub(super) fn above(&self) -> u32 {
        self.world.top().base + REGISTERS as u32
    }

    /// Enters code whose arguments are at `base`. A fault finds the new frame on top, which is
    /// how its arguments are released.
    #[inline]
    pub(super) fn enter(
        &mut self,
        kind: FrameKind,
        pc: Pc,
        base: u32,
        roles: Roles,
        depth: u16,
    ) -> Result {
        let world = &mut *self.world;
        world.push_frame(kind, pc, base, roles, depth);
        world.budget.fuel -= 1;
        let is_too_deep =
            depth > world.limits.chain_depth || world.frames.len() > world.limits.call_depth;
        if is_too_deep || world.budget.fuel < 0 { Err(self.refuse_entry()) } else { Ok(()) }
    }

    #[cold]
    fn refuse_entry(&mut self) -> Fault {
        let world = &mut *self.world;
        world.top_mut().is_interrupted = true;
        let (chain, calls) = (world.limits.chain_depth, world.limits.call_depth);
        if world.top().depth > chain {
            Fault::of_chain(format!(
                "this chain of fires is more than {chain} deep: is it a ring without a delay?"
            ))
        } else if world.frames.len() > calls {
            Fault::of_chain(format!(
                "this chain of calls is more than {calls} deep: is it an endless recursion?"
            ))
        } else {
            world.budget.overrun(&world.limits)
        }
    }

    /// Calls a function on an entity, in the running handler's name.
    #[inline]
    pub(super) fn call(&mut self, this: Handle, args: Reg, pc: Pc) -> Result {
        let frame = self.world.top();
        let (base, depth) = (frame.base + u32::from(args), frame.depth);
        self.enter(FrameKind::Call, pc, base, Roles { this, ..frame.roles() }, depth)
    }

    /// Opens a batch that owns the tuple `args` at `base`. The tasks pushed next are its own.
    #[inline]
    pub(super) fn open_batch(&mut self, base: u32, args: TypeId, roles: Roles, depth: u16) {
        self.world.push_frame(FrameKind::Batch, Op::NEXT_TASK, base, roles, depth);
        self.world.top_mut().args = args;
    }

    /// The same for one without arguments, above the running frame.
    pub(super) fn open_batch_above(
        &mut self,
        roles: Roles,
        depth: u16,
        tasks: impl IntoIterator<Item = Task>,
    ) {
        self.open_batch(self.above(), TypeId::NO_PARAMS, roles, depth);
        self.world.agenda.extend(tasks);
    }

    /// Copies the running batch's arguments for one of its tasks, and says where they are.
    #[inline]
    pub(super) fn lend_args(&mut self) -> u32 {
        let Frame { base, args, .. } = *self.world.top();
        if args == TypeId::NO_PARAMS {
            return base;
        }
        let (base, size) = (base as usize, self.types().size(args));
        self.world.stack.copy_within(base..base + size, base + size);
        self.world.heap.retain_value(self.types(), args, &self.world.stack[base..]);
        (base + size) as u32
    }

    /// Releases a tuple or value in the stack that nobody will take.
    #[inline]
    pub(super) fn discard(&mut self, ty: TypeId, base: u32) {
        if ty != TypeId::NO_PARAMS {
            self.world.heap.release_value(self.types(), ty, &self.world.stack[base as usize..]);
        }
    }

    /// Ends a handler or call wherever it is in the stack. It returns when its turn comes.
    pub(super) fn end_frame(&mut self, index: usize) {
        let frame = &mut self.world.frames[index];
        let (pc, base) = (frame.current(), frame.base);
        (frame.pc, frame.is_interrupted) = (Op::ENDED, false);
        if self.program.site(pc).is_some() {
            for held in self.program.held_at(pc) {
                self.discard(held.ty, base + u32::from(held.register));
            }
        }
    }

    #[inline]
    pub(super) fn end_top_frame(&mut self) {
        self.end_frame(self.world.frames.len() - 1);
        self.world.frames.pop();
    }

    /// Where the running handler's own frame is, under any calls.
    #[inline]
    pub(super) fn handler_index(&self) -> usize {
        self.world.frames.iter().rposition(|frame| frame.kind != FrameKind::Call).unwrap_or(0)
    }

    /// Ends the running handler, with its calls.
    pub(super) fn end_handler(&mut self) {
        for _ in self.handler_index()..self.world.frames.len() {
            self.end_top_frame();
        }
    }
}
