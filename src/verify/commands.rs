//! Actions and values as commands spell them.

use crate::program::{InputId, Program};
use crate::runtime::{Handle, World};
use crate::value::Value;
use crate::value::escape::Literal;

/// As `do` takes it, and what the entity is if only its number could be given.
pub fn action(
    program: &Program,
    world: &World,
    entity: Handle,
    input: InputId,
    args: &[Value],
) -> (String, Option<String>) {
    let call = call(program, world, &program.schema.inputs[input].name, args);
    let name = world.name_text(world.name_of(entity));
    let is_plain = !name.as_bytes().starts_with(b"!") && !name.as_bytes().contains(&b'*');
    if entity == Handle::WORLD {
        (call, None)
    } else if let Some(identifier) = identifier(program, world, entity) {
        (format!("{identifier}.{call}"), None)
    } else if is_plain && world.named(name.as_bytes()) == [entity] {
        (format!("{}.{call}", Literal(name.as_bytes())), None)
    } else {
        let class = world.name_text(world.classname(program, entity));
        (format!("#{}.{call}", entity.id()), Some(format!("{class} {name}").trim_end().into()))
    }
}

pub fn call(program: &Program, world: &World, name: &str, args: &[Value]) -> String {
    if args.is_empty() {
        return name.into();
    }
    let args = Vec::from_iter(args.iter().map(|arg| literal(program, world, arg)));
    format!("{name}({})", args.join(", "))
}

pub fn literal(program: &Program, world: &World, value: &Value) -> String {
    let Value::Entity(entity) = value else { return value.quoted().to_string() };
    let identifier = identifier(program, world, Handle(entity.handle));
    identifier.map_or_else(|| format!("#{}", entity.id()), String::from)
}

fn identifier<'p>(program: &'p Program, world: &World, entity: Handle) -> Option<&'p str> {
    if entity == Handle::WORLD {
        return Some("world");
    }
    let placed = world.placed_id(entity)?;
    program.schema.placed[placed].identifier.as_deref()
}
