//! Making, reading and searching strings.

use std::io::Write;

use memchr::memmem;

use super::edit::Address;
use super::window::{Window, cells, put};
use crate::limits::Limit;
use crate::program::{Intrinsic, Native, Program, Reg};
use crate::runtime::World;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::{Heap, Ref, append};
use crate::runtime::ids::NameId;
use crate::value::{Type, TypeId, Types, map_text};

type Parts<'a> = &'a [(Reg, TypeId)];

/// `base` is where the running code's registers start in the stack.
impl World {
    /// Lends `fill` an empty buffer, and then lends `finish` what it wrote.
    pub(super) fn with_bytes<T>(
        &mut self,
        fill: impl FnOnce(&Self, &mut Vec<u8>) -> Result,
        finish: impl FnOnce(&mut Self, &[u8]) -> Result<T>,
    ) -> Result<T> {
        let mut bytes = std::mem::take(&mut self.scratch.bytes);
        bytes.clear();
        let result = fill(self, &mut bytes).and_then(|()| finish(self, &bytes));
        self.scratch.bytes = bytes;
        result
    }

    /// Prints values onto the end of the string in a register.
    #[inline(never)]
    pub(super) fn print(&mut self, program: &Program, base: usize, d: Reg, index: u32) -> Result {
        let (types, at) = (&program.schema.types, base + usize::from(d));
        let text = self.unshare_at(types, Address::Stack(at), TypeId::TEXT)?;
        let mut parts = &program.prints[index as usize][..];
        loop {
            parts = self.heap.print_plain(
                Window::at(cells(&mut self.stack), base as u32),
                text,
                parts,
            )?;
            let Some(&(a, ty)) = parts.split_off_first() else { break };
            self.print_value(program, text, base + usize::from(a), ty)?;
        }
        self.charge_work();
        Ok(())
    }

    #[inline(never)]
    fn print_value(&mut self, program: &Program, text: Ref, at: usize, ty: TypeId) -> Result {
        let print = |world: &Self, out: &mut Vec<u8>| {
            let slots = &world.stack[at..];
            if program.schema.types.target_class(ty).is_some() && slots[0] != 0 {
                out.extend_from_slice(world.names.text(&world.heap, NameId(slots[0] as u32)));
                return Ok(());
            }
            let mut exporter = world.exporter(program);
            let value = exporter.value(ty, slots);
            if exporter.allowance == 0 {
                let most = world.limits.list_size;
                return Err(Fault::limit(Limit::ListSize, "parts in one printed value", most));
            }
            write!(out, "{value}").map_err(|error| Fault::new(error.to_string()))
        };
        self.with_bytes(print, |world, bytes| world.heap.push_bytes(text, bytes))
    }

    /// Reads a string as a `ty`, to `at` in the stack.
    #[inline(never)]
    pub(super) fn parse(
        &mut self,
        program: &Program,
        at: usize,
        object: Ref,
        ty: TypeId,
    ) -> Result {
        let (types, rate) = (&program.schema.types, program.schema.tickrate);
        self.heap.work += self.heap[object].len;
        let (text, out) = (self.heap.text(object), &mut self.stack[at..]);
        match types[types.required(ty)] {
            Type::Target(_) => out[0] = self.names.intern_object(&mut self.heap, object)?.0.into(),
            Type::Vec3 => put(out, map_text::read_vec3(text).value.to_slots()),
            Type::Float => out[0] = map_text::read_float(text).value.to_bits(),
            Type::Bool => out[0] = map_text::read_bool(text).value.into(),
            Type::Time => out[0] = map_text::read_time(text, rate).value as u64,
            _ => out[0] = map_text::read_int(text).value as u64,
        }
        self.charge_work();
        Ok(())
    }
}

/// `r` are the running code's registers.
impl Heap {
    /// Prints strings and ints onto the end of the string in a register.
    #[inline(always)]
    pub(super) fn print(&mut self, program: &Program, r: Window, d: Reg, index: u32) -> Result {
        r.set(d, self.unshare(&program.schema.types, r.raw(d), TypeId::TEXT)?);
        self.print_onto(program, r, r.raw(d), index)
    }

    /// The same onto a string that is not shared.
    #[inline(never)]
    pub(super) fn print_onto(
        &mut self,
        program: &Program,
        r: Window,
        text: Ref,
        index: u32,
    ) -> Result {
        self.print_plain(r, text, &program.prints[index as usize]).map(drop)
    }

    /// Prints strings and ints onto a string that is not shared, and gives the parts from the first
    /// of any other type on. A fault leaves it as it was.
    #[inline(always)]
    pub(super) fn print_plain<'a>(
        &mut self,
        r: Window,
        text: Ref,
        mut parts: Parts<'a>,
    ) -> Result<Parts<'a>> {
        self.write_text(
            text,
            #[inline(always)]
            |heap, out| {
                let len = out.len();
                while let [(a, ty @ (TypeId::TEXT | TypeId::INT)), rest @ ..] = parts {
                    match (r.raw(*a), *ty) {
                        (part, TypeId::TEXT) if part == text => out.extend_from_within(..len),
                        (part, TypeId::TEXT) => append(out, heap.text(part)),
                        (digit @ 0..10, _) => out.push(b'0' + digit as u8),
                        (int, _) => {
                            out.extend_from_slice(itoa::Buffer::new().format(int as i64).as_bytes())
                        }
                    }
                    parts = rest;
                }
                Ok(())
            },
        )?;
        Ok(parts)
    }

    #[inline(never)]
    pub(super) fn search_text(&mut self, r: Window, d: Reg, call: &Native) -> Result {
        let [text, part] = [0, 1].map(|at| self.text(r.raw(call.args[at].0)));
        match call.op {
            Intrinsic::StartsWith => r.set(d, u64::from(text.starts_with(part))),
            Intrinsic::EndsWith => r.set(d, u64::from(text.ends_with(part))),
            _ => r.set(d, find(text, part).map(|at| at as u64)),
        }
        self.work += text.len();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn split_text(&mut self, types: &Types, r: Window, d: Reg, call: &Native) -> Result {
        let [text, separator] = [0, 1].map(|at| r.raw(call.args[at].0));
        self.work += self[text].len;
        r.set(d, split(self, types, text, separator)?);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn make_text(&mut self, types: &Types, r: Window, d: Reg, call: &Native) -> Result {
        let arg = |at: usize| r.raw(call.args[at].0);
        self.work += self[arg(0)].len;
        let made = self.build(types, TypeId::TEXT, |heap, text| {
            heap.write_text(text, |heap, out| rewrite(call.op, heap, arg, out))
        })?;
        r.set(d, made);
        Ok(())
    }
}

/// An empty separator splits between characters.
#[inline(always)]
fn split(heap: &mut Heap, types: &Types, text: Ref, separator: Ref) -> Result<Ref> {
    heap.build_list(types, TypeId::TEXT_LIST, |heap, parts| {
        let (gap, first) = (heap[separator].len, heap.text(separator).first().copied());
        heap.with_text(text, |heap, whole| {
            if let (1, Some(separator)) = (gap, first) {
                for part in whole.split(|&byte| byte == separator) {
                    parts.push(heap.new_text(part)?);
                }
                return Ok(());
            }
            let mut start = 0;
            while start < whole.len() + gap.min(1) {
                let rest = &whole[start..];
                let len = match gap {
                    0 => 1 + rest[1..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count(),
                    _ if separator == text => 0,
                    _ => memmem::find(rest, heap.text(separator)).unwrap_or(rest.len()),
                };
                parts.push(heap.new_text(&rest[..len])?);
                start += len + gap;
            }
            Ok(())
        })
    })
}

#[inline(always)]
fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    match part {
        [byte] if text.len() < 32 => text.iter().position(|other| other == byte),
        _ => memmem::find(text, part),
    }
}

/// Writes the result of one of the intrinsics that make a string.
#[inline(always)]
fn rewrite(op: Intrinsic, heap: &Heap, arg: impl Fn(usize) -> Ref, out: &mut Vec<u8>) -> Result {
    let text = heap.text(arg(0));
    let mut add = |parts: [&[u8]; 2]| {
        heap.fit_string(out.len() + parts[0].len() + parts[1].len())?;
        out.extend_from_slice(parts[0]);
        out.extend_from_slice(parts[1]);
        Ok::<(), Fault>(())
    };
    match op {
        Intrinsic::Join => {
            for (index, &item) in heap[arg(0)].slots.iter().enumerate() {
                add([if index > 0 { heap.text(arg(1)) } else { b"" }, heap.text(item)])?;
            }
        }
        Intrinsic::Replace => {
            let (mut rest, old, new) = (text, heap.text(arg(1)), heap.text(arg(2)));
            while let Some(at) = find(rest, old).filter(|_| !old.is_empty()) {
                add([&rest[..at], new])?;
                rest = &rest[at + old.len()..];
            }
            add([rest, b""])?;
        }
        Intrinsic::Trim => out.extend_from_slice(text.trim_ascii()),
        // Only ASCII changes case, since Unicode's tables differ from one release to the next.
        Intrinsic::Lower => out.extend(text.iter().map(u8::to_ascii_lowercase)),
        Intrinsic::Upper => out.extend(text.iter().map(u8::to_ascii_uppercase)),
        op => unreachable!("{op:?} makes no string"),
    }
    Ok(())
}
