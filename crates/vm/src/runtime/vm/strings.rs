//! Making, reading and searching strings.

use std::io::Write;

use memchr::memmem;

use super::Machine;
use super::edit::Address;
use crate::limits::Limit;
use crate::program::{Intrinsic, Native, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::{Heap, Ref};
use crate::runtime::ids::NameId;
use crate::value::{Type, TypeId, map_text};

impl Machine<'_> {
    /// Lends `fill` an empty buffer, and then lends `finish` what it wrote.
    #[inline]
    pub(super) fn with_bytes<T>(
        &mut self,
        fill: impl FnOnce(&Self, &mut Vec<u8>) -> Result,
        finish: impl FnOnce(&mut Self, &[u8]) -> Result<T>,
    ) -> Result<T> {
        let mut bytes = std::mem::take(&mut self.world.scratch.bytes);
        bytes.clear();
        let result = fill(self, &mut bytes).and_then(|()| finish(self, &bytes));
        self.world.scratch.bytes = bytes;
        result
    }

    /// Makes `d` a new string of what `fill` writes.
    #[inline]
    pub(super) fn put_text(
        &mut self,
        d: Reg,
        fill: impl FnOnce(&Self, &mut Vec<u8>) -> Result,
    ) -> Result {
        let text = self.with_bytes(fill, |machine, bytes| machine.world.heap.new_text(bytes))?;
        self.put(d, [text]);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn print_onto(&mut self, d: Reg, parts: &[(Reg, TypeId)]) -> Result {
        let text = self.unshare_at(Address::Stack(self.at(d)), TypeId::TEXT)?;
        for &(register, ty) in parts {
            let slot = self.get(register);
            match ty {
                TypeId::TEXT => self.world.heap.push_text(text, slot, ..)?,
                TypeId::INT => {
                    let mut digits = itoa::Buffer::new();
                    self.world.heap.push_bytes(text, digits.format(slot as i64).as_bytes())?;
                }
                _ => self.print_value(text, register, ty)?,
            }
        }
        self.charge_work();
        Ok(())
    }

    #[inline(never)]
    fn print_value(&mut self, text: Ref, a: Reg, ty: TypeId) -> Result {
        if self.types().target_class(ty).is_some() && self.get(a) != 0 {
            let name = self.world.names.all[NameId(self.get(a) as u32)].text;
            return self.world.heap.push_text(text, name, ..);
        }
        let print = |machine: &Self, out: &mut Vec<u8>| {
            let mut exporter = machine.world.exporter(machine.program);
            let value = exporter.value(ty, machine.slots(a));
            if exporter.allowance == 0 {
                let most = machine.world.limits.list_size;
                return Err(Fault::limit(Limit::ListSize, "parts in one printed value", most));
            }
            write!(out, "{value}").map_err(|error| Fault::new(error.to_string()))
        };
        self.with_bytes(print, |machine, bytes| machine.world.heap.push_bytes(text, bytes))
    }

    pub(super) fn parse(&mut self, d: Reg, a: Reg, ty: TypeId) -> Result {
        let (types, object) = (self.types(), self.get(a));
        self.world.heap.work += self.world.heap[object].len;
        let text = self.world.heap.text(object);
        let rate = self.program.schema.tickrate;
        match types[types.required(ty)] {
            Type::Target(_) => {
                let name = self.world.names.intern_object(&mut self.world.heap, object)?;
                self.put(d, [name.0.into()]);
            }
            Type::Vec3 => self.put(d, map_text::read_vec3(text).value.to_slots()),
            Type::Float => self.put(d, [map_text::read_float(text).value.to_bits()]),
            Type::Bool => self.put(d, [map_text::read_bool(text).value.into()]),
            Type::Time => self.put(d, [map_text::read_time(text, rate).value as u64]),
            _ => self.put(d, [map_text::read_int(text).value as u64]),
        }
        self.charge_work();
        Ok(())
    }

    pub(super) fn on_strings(&mut self, d: Reg, call: &Native) -> Result {
        let objects: [Ref; 3] =
            std::array::from_fn(|at| call.args.get(at).map_or(0, |arg| self.get(arg.0)));
        self.world.heap.work += self.world.heap[objects[0]].len;
        let texts = |heap| objects.map(|object| Heap::text(heap, object));
        let [text, part, _] = texts(&self.world.heap);
        match call.op {
            Intrinsic::StartsWith => self.put(d, [text.starts_with(part).into()]),
            Intrinsic::EndsWith => self.put(d, [text.ends_with(part).into()]),
            Intrinsic::FindText => {
                self.put(d, find(text, part).map_or([0, 0], |at| [1, at as u64]))
            }
            Intrinsic::Split => {
                let list = self.split(objects[0], objects[1])?;
                self.put(d, [list]);
            }
            op => {
                self.put_text(d, |machine, out| rewrite(op, &machine.world.heap, objects, out))?
            }
        }
        Ok(())
    }

    /// An empty separator splits between characters.
    fn split(&mut self, text: Ref, separator: Ref) -> Result<Ref> {
        let types = self.types();
        self.world.heap.build(types, TypeId::TEXT_LIST, |heap, list| {
            let (len, gap) = (heap[text].len, heap[separator].len);
            let mut start = 0;
            while start < len + gap.min(1) {
                let rest = &heap.text(text)[start..];
                let end = start
                    + match gap {
                        0 => 1 + rest[1..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count(),
                        _ => find(rest, heap.text(separator)).unwrap_or(rest.len()),
                    };
                let part = heap.build(types, TypeId::TEXT, |heap, part| {
                    heap.push_text(part, text, start..end)
                })?;
                let pushed = heap.push(types, list, TypeId::TEXT, &[part]);
                heap.release(types, part);
                pushed?;
                start = end + gap;
            }
            Ok(())
        })
    }
}

#[inline]
fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    match part {
        [byte] if text.len() < 32 => text.iter().position(|other| other == byte),
        _ => memmem::find(text, part),
    }
}

/// Writes the result of one of the intrinsics that make a string.
fn rewrite(op: Intrinsic, heap: &Heap, objects: [Ref; 3], out: &mut Vec<u8>) -> Result {
    let [text, second, third] = objects.map(|object| heap.text(object));
    let mut add = |parts: [&[u8]; 2]| {
        heap.fit_string(out.len() + parts[0].len() + parts[1].len())?;
        out.extend_from_slice(parts[0]);
        out.extend_from_slice(parts[1]);
        Ok::<(), Fault>(())
    };
    match op {
        Intrinsic::Join => {
            for (index, &item) in heap[objects[0]].slots.iter().enumerate() {
                add([if index > 0 { second } else { b"" }, heap.text(item)])?;
            }
        }
        Intrinsic::Replace => {
            let mut rest = text;
            while let Some(at) = find(rest, second).filter(|_| !second.is_empty()) {
                add([&rest[..at], third])?;
                rest = &rest[at + second.len()..];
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
