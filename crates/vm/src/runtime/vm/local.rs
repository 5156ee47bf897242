//! The *local* instructions: those that use only registers and the keys of `self`, or read a flag.
//! They cost no steps, and one that faults has changed nothing.

/// A `match` on an instruction, with arms for the local ones and then the arms given. Its user
/// defines `run!(effect)` and `jump_if!(condition, to)`, for one entity or for many, and
/// `checked!(result)`, which gives a value or leaves with an error.
#[rustfmt::skip]
macro_rules! match_local_or {
    ($op:expr, $program:expr, $r:ident, $own:ident, $arena:expr, { $($others:tt)* }) => {{
        use $crate::runtime::vm::window::vector;
        use $crate::value::arithmetic::{float, int, vector::finite};
        match $op {
            Op::Number { d, k } => run!($r.set(d, k)),
            Op::Vector { d, index } => run!($r.set(d, $program.vectors[index as usize])),
            Op::Move { d, a } => run!($r.set(d, $r.raw(a))),
            Op::Move3 { d, a } => run!($r.set(d, $r.vector(a))),

            Op::IntAdd { d, a, b } => run!($r.set(d, checked!(int::add($r.int(a), $r.int(b))))),
            Op::IntSub { d, a, b } => run!($r.set(d, checked!(int::sub($r.int(a), $r.int(b))))),
            Op::IntMul { d, a, b } => run!($r.set(d, checked!(int::mul($r.int(a), $r.int(b))))),
            Op::IntDiv { d, a, b } => run!($r.set(d, checked!(int::div($r.int(a), $r.int(b))))),
            Op::IntRem { d, a, b } => run!($r.set(d, checked!(int::rem($r.int(a), $r.int(b))))),
            Op::BitAnd { d, a, b } => run!($r.set(d, $r.raw(a) & $r.raw(b))),
            Op::BitOr { d, a, b } => run!($r.set(d, $r.raw(a) | $r.raw(b))),
            Op::BitXor { d, a, b } => run!($r.set(d, $r.raw(a) ^ $r.raw(b))),
            Op::ShiftLeft { d, a, b } => run!($r.set(d, checked!(int::shift_left($r.int(a), $r.int(b))))),
            Op::ShiftRight { d, a, b } => run!($r.set(d, checked!(int::shift_right($r.int(a), $r.int(b))))),
            Op::IntAddK { d, a, k } => run!($r.set(d, checked!(int::add($r.int(a), k)))),
            Op::IntMulK { d, a, k } => run!($r.set(d, checked!(int::mul($r.int(a), k)))),
            Op::IntRemK { d, a, k } => run!($r.set(d, $r.int(a) % i64::from(k.get()))),
            Op::BitXorK { d, a, k } => run!($r.set(d, $r.int(a) ^ k)),
            Op::IntAddOwnK { d, at, k } => run!($r.set(d, checked!(int::add($own.int(at), k)))),
            Op::IntMulOwnK { d, at, k } => run!($r.set(d, checked!(int::mul($own.int(at), k)))),
            Op::IntAddOwn { d, at, b } => run!($r.set(d, checked!(int::add($own.int(at), $r.int(b))))),
            Op::IntSubOwn { d, at, b } => run!($r.set(d, checked!(int::sub($own.int(at), $r.int(b))))),
            Op::IntMulOwn { d, at, b } => run!($r.set(d, checked!(int::mul($own.int(at), $r.int(b))))),
            Op::IntRemOwn { d, at, b } => run!($r.set(d, checked!(int::rem($own.int(at), $r.int(b))))),
            Op::FloatAdd { d, a, b } => run!($r.set(d, checked!(float::add($r.float(a), $r.float(b))))),
            Op::FloatSub { d, a, b } => run!($r.set(d, checked!(float::sub($r.float(a), $r.float(b))))),
            Op::FloatMul { d, a, b } => run!($r.set(d, checked!(float::mul($r.float(a), $r.float(b))))),
            Op::FloatDiv { d, a, b } => run!($r.set(d, checked!(float::div($r.float(a), $r.float(b))))),
            Op::FloatAddK { d, a, k } => run!($r.set(d, checked!(float::add($r.float(a), k)))),
            Op::FloatMulK { d, a, k } => run!($r.set(d, checked!(float::mul($r.float(a), k)))),
            Op::FloatNeg { d, a } => run!($r.set(d, -$r.float(a))),
            Op::IntToFloat { d, a } => run!($r.set(d, $r.int(a) as f64)),
            Op::FloatToInt { d, a } => run!($r.set(d, checked!(int::from_float($r.float(a))))),
            Op::VecAdd { d, a, b } => run!($r.set(d, checked!(finite($r.vector(a) + $r.vector(b))))),
            Op::VecSub { d, a, b } => run!($r.set(d, checked!(finite($r.vector(a) - $r.vector(b))))),
            Op::VecScale { d, a, b } => run!($r.set(d, checked!(finite($r.vector(a) * $r.float(b))))),
            Op::VecLength { d, a } => run!($r.set(d, checked!(float::finite($r.vector(a).length())))),

            Op::Jump { to } => jump_if!(true, to),
            Op::IfIntLt { a, b, to } => jump_if!($r.int(a) < $r.int(b), to),
            Op::IfIntLe { a, b, to } => jump_if!($r.int(a) <= $r.int(b), to),
            Op::IfIntEq { a, b, to } => jump_if!($r.int(a) == $r.int(b), to),
            Op::IfIntNe { a, b, to } => jump_if!($r.int(a) != $r.int(b), to),
            Op::IfIntLtK { a, k, to } => jump_if!($r.int(a) < k, to),
            Op::IfIntGtK { a, k, to } => jump_if!($r.int(a) > k, to),
            Op::IfIntEqK { a, k, to } => jump_if!($r.int(a) == k, to),
            Op::IfIntNeK { a, k, to } => jump_if!($r.int(a) != k, to),
            Op::IfFloatLt { a, b, to } => jump_if!($r.float(a) < $r.float(b), to),
            Op::IfFloatLe { a, b, to } => jump_if!($r.float(a) <= $r.float(b), to),
            Op::IfFloatEq { a, b, to } => jump_if!($r.float(a) == $r.float(b), to),
            Op::IfFloatNe { a, b, to } => jump_if!($r.float(a) != $r.float(b), to),
            Op::IfFloatLtK { a, k, to } => jump_if!($r.float(a) < k, to),
            Op::IfFloatGtK { a, k, to } => jump_if!($r.float(a) > k, to),
            Op::IfOwnFloatLtK { at, k, to } => jump_if!($own.float(at) < k, to),
            Op::IfOwnFloatGtK { at, k, to } => jump_if!($own.float(at) > k, to),
            Op::IfOwnFloatLt { at, b, is, to } => jump_if!(($own.float(at) < $r.float(b)) == is, to),
            Op::IfOwnFloatGt { at, b, is, to } => jump_if!(($own.float(at) > $r.float(b)) == is, to),
            Op::IfOwnIntLtOwn { at, from, is, to } => jump_if!(($own.int(at) < $own.int(from)) == is, to),

            Op::GetOwn { d, at } => run!($r.set(d, $own.raw(at))),
            Op::GetOwn3 { d, at } => run!($r.set(d, $own.vector(at))),
            Op::SetOwn { a, at, dirty } => run!($own.write(at, $r.raw(a), dirty)),
            Op::SetOwn3 { a, at, dirty } => run!($own.write(at, $r.vector(a), dirty)),
            Op::SetOwnK { k, at, dirty } => run!($own.write(at, k, dirty)),
            Op::SetOwnRemK { a, k, at, dirty } => run!($own.write(at, $r.int(a) % i64::from(k.get()), dirty)),
            Op::GetFlag { d, at } => run!($r.set(d, $arena[at as usize].get())),
            Op::GetFlag3 { d, at } => run!($r.set(d, vector(&$arena[at as usize..]))),
            Op::OwnIntAdd { a, at, dirty } => run!($own.write(at, checked!(int::add($own.int(at), $r.int(a))), dirty)),
            Op::OwnIntAddK { k, at, dirty } => run!($own.write(at, checked!(int::add($own.int(at), k)), dirty)),
            Op::OwnFloatAdd { a, at, dirty } => run!($own.write(at, checked!(float::add($own.float(at), $r.float(a))), dirty)),
            Op::OwnFloatSub { a, at, dirty } => run!($own.write(at, checked!(float::sub($own.float(at), $r.float(a))), dirty)),
            Op::OwnFloatMul { a, at, dirty } => run!($own.write(at, checked!(float::mul($own.float(at), $r.float(a))), dirty)),
            Op::OwnFloatAddK { k, at, dirty } => run!($own.write(at, checked!(float::add($own.float(at), k)), dirty)),
            Op::OwnFloatMulK { k, at, dirty } => run!($own.write(at, checked!(float::mul($own.float(at), k)), dirty)),
            Op::OwnFloatAddOwn { from, at, dirty } => run!($own.write(at, checked!(float::add($own.float(at), $own.float(from))), dirty)),
            Op::OwnFloatSubOwn { from, at, dirty } => run!($own.write(at, checked!(float::sub($own.float(at), $own.float(from))), dirty)),
            Op::OwnVecAdd { a, at, dirty } => run!($own.write(at, checked!(finite($own.vector(at) + $r.vector(a))), dirty)),
            Op::OwnVecAddOwn { from, at, dirty } => run!($own.write(at, checked!(finite($own.vector(at) + $own.vector(from))), dirty)),
            Op::OwnVecScale { a, at, dirty } => run!($own.write(at, checked!(finite($own.vector(at) * $r.float(a))), dirty)),
            Op::OwnVecScaleK { k, at, dirty } => run!($own.write(at, checked!(finite($own.vector(at) * k)), dirty)),

            $($others)*
        }
    }};
}

pub(super) use match_local_or;
