//! The intrinsics, by kind, and the ones for numbers and chance.

use super::Machine;
use crate::program::{Intrinsic, Native, Reg};
use crate::runtime::fault::{Fault, Result};

use crate::runtime::{Draw, EventKind};
use crate::value::arithmetic::{ArithmeticError, float, int, vector};
use crate::value::{Shape, Slot, Value, Vec3, time};

type OnFloats = fn([f64; 3]) -> std::result::Result<f64, ArithmeticError>;

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn native(&mut self, d: Reg, call: &Native) -> Result {
        use Intrinsic::*;
        let rate = self.program.schema.tickrate;
        let raw = |at: usize| self.get(call.args[at].0);
        let real = |at: usize| f64::from_bits(raw(at));
        let point = |at: usize| Vec3::from_slots(self.slots(call.args[at].0));
        match call.op {
            Abs => self.per_axis(d, call, |[a, ..]| Ok(a.abs()))?,
            Sign => self.per_axis(d, call, |[a, ..]| Ok(float::sign(a)))?,
            Min => self.per_axis(d, call, |[a, b, _]| Ok(float::min(a, b)))?,
            Max => self.per_axis(d, call, |[a, b, _]| Ok(float::max(a, b)))?,
            Clamp => self.per_axis(d, call, |[a, b, c]| Ok(float::min(float::max(a, b), c)))?,
            Lerp => self.per_axis(d, call, |[a, b, c]| float::lerp(a, b, c))?,
            Floor => self.per_axis(d, call, |[a, ..]| Ok(float::floor(a)))?,
            Ceil => self.per_axis(d, call, |[a, ..]| Ok(float::ceil(a)))?,
            Round => self.per_axis(d, call, |[a, ..]| Ok(float::round(a)))?,
            Sqrt => self.per_axis(d, call, |[a, ..]| float::sqrt(a))?,
            Sin => self.per_axis(d, call, |[a, ..]| Ok(float::sin(a)))?,
            Cos => self.per_axis(d, call, |[a, ..]| Ok(float::cos(a)))?,
            Tan => self.per_axis(d, call, |[a, ..]| Ok(float::tan(a)))?,
            Exp => self.per_axis(d, call, |[a, ..]| float::exp(a))?,
            Log => self.per_axis(d, call, |[a, ..]| float::log(a))?,
            Pow => self.per_axis(d, call, |[a, b, _]| float::pow(a, b))?,
            Atan2 => self.per_axis(d, call, |[a, b, _]| Ok(float::atan2(a, b)))?,
            Dot => self.put(d, [float::finite(point(0).dot(point(1)))?.to_bits()]),
            Distance => self.put(d, [float::finite((point(0) - point(1)).length())?.to_bits()]),
            Cross => self.put(d, vector::cross(point(0), point(1))?.to_slots()),
            Normalize => self.put(d, vector::normalize(point(0))?.to_slots()),
            Seconds => self.put(d, [time::from_seconds(real(0), rate)? as u64]),
            RoundTicks => self.put(d, [time::from_seconds(real(0), 1)? as u64]),
            InSeconds => self.put(d, [time::to_seconds(raw(0) as i64, rate).to_bits()]),
            RandomInt => self.draw(d, Draw::Int { low: raw(0) as i64, high: raw(1) as i64 })?,
            RandomFloat => self.draw(d, Draw::Float { low: real(0), high: real(1) })?,
            Chance => self.draw(d, Draw::Chance(real(0)))?,
            Sphere if real(0) < 0.0 => {
                return Err(Fault::new("a sphere's radius cannot be negative"));
            }
            Sphere => self.put(d, Shape::Sphere { radius: real(0) }.to_slots()),
            Box => self.put(d, Shape::Box { mins: point(0), maxs: point(1) }.to_slots()),

            Ignore | Raycast | CanSee | All | Within | Find => self.query(d, call)?,
            Change | GetKey | HasKey | StateName => self.by_name(d, call)?,

            Print => self.report(EventKind::Print(self.world.heap.text(raw(0)).into())),
            Cancel => self.cancel(&call.args),
            Reenter => self.world.wants_reenter = true,
            StartsWith | EndsWith | FindText | Split | Trim | Lower | Upper | Replace | Join
            | Slice | IndexOf | ContainsKey | Get | SortBy | Keys | Values => {
                unreachable!("`interpret` runs {:?} itself", call.op)
            }
            Len | Length | Push | Pop | Insert | RemoveAt | Clear | Reverse | RemoveKey => {
                unreachable!("{:?} has an instruction of its own", call.op)
            }
        }
        self.world.charge_work();
        Ok(())
    }

    /// Maths on an int, a float, or each axis of a vector. A float stands for all three.
    fn per_axis(&mut self, d: Reg, call: &Native, on_floats: OnFloats) -> Result {
        let layout = self.types().layout(call.result);
        for axis in 0..layout.slots.len() {
            let mut args = [0; 3];
            for (arg, &(register, ty)) in args.iter_mut().zip(&call.args) {
                *arg =
                    self.slots(register)[if axis == 0 { 0 } else { axis % self.types().size(ty) }];
            }
            let result = match layout.slots[axis] {
                Slot::Float => on_floats(args.map(f64::from_bits))?.to_bits(),
                _ => on_ints(call.op, args.map(|arg| arg as i64))? as u64,
            };
            self.put(d.wrapping_add(axis as Reg), [result]);
        }
        Ok(())
    }

    fn draw(&mut self, d: Reg, draw: Draw) -> Result {
        let is_empty = match draw {
            Draw::Int { low, high } => low > high,
            Draw::Float { low, high } => low > high,
            Draw::Chance(_) => false,
        };
        if is_empty {
            return Err(Fault::new("the range of `random` is empty"));
        }
        let fixed = self.world.draws.pop_front().or_else(|| self.observer.draw(self.world, draw));
        let misfit = |fixed| Fault::new(format!("`draw {fixed}` is no outcome of `{draw}`"));
        let outcome = match fixed {
            Some(fixed) => draw.admit(&fixed).ok_or_else(|| misfit(fixed))?,
            None => self.world.generator.draw(draw),
        };
        let slot = match outcome {
            Value::Float(float) => float.to_bits(),
            _ => outcome.as_int().unwrap_or(0) as u64,
        };
        self.put(d, [slot]);
        Ok(())
    }
}

fn on_ints(op: Intrinsic, [a, b, c]: [i64; 3]) -> std::result::Result<i64, ArithmeticError> {
    Ok(match op {
        Intrinsic::Abs => int::abs(a)?,
        Intrinsic::Sign => a.signum(),
        Intrinsic::Min => a.min(b),
        Intrinsic::Max => a.max(b),
        Intrinsic::Clamp => a.max(b).min(c),
        // An int is round already.
        _ => a,
    })
}
