//! The fires that a game sends.

use tickwire::{Fire, Value};

use crate::callback::{Answer, TickwireCall};
use crate::error::{Result, TickwireErrorValue, TickwireStatus, failure, guard};
use crate::handle;
use crate::pointer::{TickwireString, required};
use crate::simulation::{TickwireSimulation, with};
use crate::value::{TickwireValue, decode_all};

/// `args` must be as [`decode_all`] needs.
unsafe fn fire(
    target: Option<&TickwireValue>,
    input: TickwireString,
    (args, count): (*const TickwireValue, usize),
    by: Option<&TickwireValue>,
) -> Result<Fire> {
    // SAFETY: The caller promises the same.
    let args = unsafe { decode_all(args, count) }?;
    let fire = Fire::new(required(target)?.decode()?, input.get()?);
    let fire = args.into_iter().fold(fire, Fire::arg);
    match by.map(TickwireValue::decode).transpose()? {
        None | Some(Value::None) => Ok(fire),
        Some(Value::Entity(activator)) => Ok(fire.by(&activator)),
        Some(_) => Err(failure(TickwireErrorValue, "an activator must be an entity, or none")),
    }
}

/// Delivers a fire at once. `target` is an entity, or a name that may match none or many. `by` is
/// the activator: an entity, none or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_fire(
    simulation: TickwireSimulation,
    target: Option<&TickwireValue>,
    input: TickwireString,
    args: *const TickwireValue,
    count: usize,
    by: Option<&TickwireValue>,
) -> TickwireStatus {
    // SAFETY: The caller promises the array.
    let fire = || unsafe { fire(target, input, (args, count), by) };
    guard(|| with(simulation, |simulation| Ok(simulation.fire(fire()?)?)))
}

/// For a `host fn`: as `tickwire_fire`, once the running tick or fire is over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_call_queue(
    call: TickwireCall,
    target: Option<&TickwireValue>,
    input: TickwireString,
    args: *const TickwireValue,
    count: usize,
    by: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| {
        // SAFETY: The caller promises the array.
        let fire = unsafe { fire(target, input, (args, count), by) }?;
        handle::with(call, |answer: &mut Answer| answer.queue(fire))
    })
}
