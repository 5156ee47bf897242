//! The ways onto the stack of frames and off it, and the running frame's registers.

use super::Machine;
use super::window::put;
use crate::limits::Limit;
use crate::program::{Op, Pc, REGISTERS, Reg, WINDOW};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind, Roles, Task};
use crate::runtime::{Handle, World};
use crate::value::TypeId;

/// What the stack has from the running frame on. The rest is for the frames that it opens.
pub const ROOM: usize = 3 * WINDOW;

impl World {
    #[inline(always)]
    pub(super) fn make_room(&mut self, base: u32) {
        if self.stack.len() < base as usize + ROOM {
            std::hint::cold_path();
            self.stack.resize(base as usize + ROOM + WINDOW, 0);
        }
    }

    /// Enters code. A fault finds the new frame on top, which is how its arguments are released.
    #[inline(always)]
    pub(super) fn enter(&mut self, frame: Frame) -> Result {
        let is_too_deep =
            frame.depth > self.limits.chain_depth || self.frames.len() >= self.limits.call_depth;
        self.frames.push(frame);
        self.budget.fuel -= 1;
        if is_too_deep || self.budget.fuel < 0 { Err(self.refuse_entry()) } else { Ok(()) }
    }

    #[cold]
    fn refuse_entry(&mut self) -> Fault {
        self.top_mut().is_interrupted = true;
        let (chain, calls) = (self.limits.chain_depth, self.limits.call_depth);
        if self.top().depth > chain {
            Fault::too_deep(Limit::ChainDepth, "fires", chain.into(), "a ring without a delay")
        } else if self.frames.len() > calls {
            Fault::too_deep(Limit::CallDepth, "calls", calls, "an endless recursion")
        } else {
            self.budget.overrun(&self.limits)
        }
    }

    /// Gives the batch on top its arguments, which it will own, and its roles.
    pub(super) fn give_batch(&mut self, ty: TypeId, args: &[u64], roles: Roles) {
        self.make_room(self.top().base);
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
        top_of(&mut self.frames)
    }
}

#[inline(always)]
pub fn top_of(frames: &mut [Frame]) -> &mut Frame {
    frames.last_mut().expect("the VM runs only while it has a frame")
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
        put(&mut self.world.stack[at..], slots);
    }

    /// A place in the stack above all of the running frame's registers.
    #[inline]
    pub(super) fn above(&self) -> u32 {
        self.world.top().base + REGISTERS as u32
    }

    /// Starts a handler whose arguments are at `base`.
    #[inline(always)]
    pub(super) fn enter(&mut self, pc: Pc, base: u32, roles: Roles, depth: u16) -> Result {
        let keys = self.world.entities.readable(roles.this).map_or(0, |entity| entity.keys);
        self.world.enter(Frame::new(FrameKind::Handler, pc, (base, keys), roles, depth))
    }

    /// Calls a function on a readable entity, in the running handler's name.
    #[inline(always)]
    pub(super) fn call(&mut self, this: Handle, args: Reg, pc: Pc) -> Result {
        let callee = self.world.top().callee((this, self.world.entities[this].keys), args, pc);
        self.world.enter(callee)
    }

    /// Opens a batch that owns the tuple `args` at `base`. The tasks pushed next are its own.
    #[inline]
    pub(super) fn open_batch(&mut self, base: u32, args: TypeId, roles: Roles, depth: u16) {
        let frame = Frame::new(FrameKind::Batch, Op::NEXT_TASK, (base, 0), roles, depth);
        self.world.frames.push(Frame { args, mark: self.world.agenda.len() as u32, ..frame });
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
    #[inline(always)]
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
        for held in self.program.held_at(pc) {
            self.discard(held.ty, base + u32::from(held.register));
        }
    }

    #[inline(always)]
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
