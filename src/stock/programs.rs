//! The variants of a level's program that are run in its place.

use rustc_hash::FxHashMap;

use super::logic::{Logic, is_of_game};
use super::pieces::Input;
use super::timed::{self, Questions};
use crate::build::CheckedLevel;
use crate::check::tree::{Body, Expr, ExprKind, Fire};
use crate::compile::{Level, compile};
use crate::program::{About, FnId, FnKind, Function, InputId, OutputId, Program};
use crate::syntax::ast::BinaryOp;
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId, Value};

/// The level with `every 1t` for each `OnTick`, since the game has only delays.
pub fn without_ticks(source: &CheckedLevel) -> Result<Level, Vec<Diagnostic>> {
    let (sources, checked) = (source.loaded.sources.clone(), &source.checked);
    let (mut schema, mut bodies) = (checked.schema.clone(), checked.bodies.clone());
    for &id in checked.schema.classes.iter().flat_map(|class| &class.reactions) {
        let reaction = &mut schema.reactions[id];
        let function = &mut schema.functions[reaction.function];
        if reaction.output == OutputId::ON_TICK && !is_of_game(&sources, function.span) {
            function.kind = FnKind::Every;
            reaction.output = function.state.map_or(OutputId::ON_SPAWN, |_| OutputId::ON_ENTER);
            let (tree, code) = (Tree(function.span), &mut bodies[reaction.function.index()].code);
            let period = tree.expr(ExprKind::Const(Value::Time(1)), TypeId::TIME).into();
            *code = tree.expr(ExprKind::Every { period, body: code.clone().into() }, TypeId::VOID);
        }
    }
    Ok(Level { sources, program: compile(schema, &bodies)?, bodies, names: checked.names.clone() })
}

/// The level as it can be in the game, where nothing reaches the map before the startup.
pub fn reference(logic: &Logic) -> Result<Program, Vec<Diagnostic>> {
    let checked = logic.source.checked;
    compile(checked.schema.clone(), &guarded(logic, &checked.bodies, |tree| tree.block(vec![])))
}

/// The logic alone: of the map's entities, only those that it watches take fires.
pub struct Isolated {
    pub program: Program,
    /// Each is to be run with the sender as `self`.
    pub functions: FxHashMap<Input, FnId>,
    pub questions: Questions,
}

pub fn isolated<'i>(
    logic: &Logic,
    inputs: impl Iterator<Item = &'i Input>,
) -> Result<Isolated, Vec<Diagnostic>> {
    let mut bodies = guarded(logic, &logic.level.bodies, |tree| {
        logic.watched.iter().fold(tree.leave(), |otherwise, &entity| {
            let sides = [ExprKind::This, ExprKind::Placed(entity)];
            tree.unless(tree.compare(BinaryOp::Equal, sides, TypeId::ENTITY), otherwise)
        })
    });
    let (mut schema, mut functions) = (logic.schema.clone(), FxHashMap::default());
    let mut questions = Questions::default();
    if logic.needs_time() {
        let all = logic.schema.functions.iter().zip(&mut bodies);
        for (_, body) in all.filter(|it| !logic.is_of_game(it.0.span)) {
            timed::rewrite(&mut schema, body, &mut questions);
        }
    }
    for input in inputs {
        let placed = &logic.schema.placed[input.sender()];
        let function = Function {
            name: "input".into(),
            kind: FnKind::Command,
            class: placed.class,
            state: None,
            params: TypeId::NO_PARAMS,
            result: TypeId::VOID,
            span: placed.span,
            about: About::default(),
        };
        functions.insert(input.clone(), crate::id::push(&mut schema.functions, function));
        bodies.push(Body { locals: vec![], code: Tree(placed.span).input(logic, input) });
    }
    Ok(Isolated { program: compile(schema, &bodies)?, functions, questions })
}

/// The level's code, in which each input of the game's classes ignores the logic before the startup,
/// and then runs a guard.
fn guarded(logic: &Logic, bodies: &[Body], guard: impl Fn(Tree) -> Expr) -> Vec<Body> {
    let (schema, mut bodies) = (logic.schema, bodies.to_vec());
    for (function, body) in schema.functions.iter().zip(&mut bodies) {
        if matches!(function.kind, FnKind::Input(_)) && logic.is_of_game(function.span) {
            let root = schema.lineage(function.class).filter(|&it| it != ClassId::ENTITY).last();
            let tree = Tree(function.span);
            let code = std::mem::replace(&mut body.code, tree.block(vec![]));
            let early = tree.ignore_before(logic.startup(), root.unwrap_or(function.class));
            body.code = tree.block(vec![early, guard(tree), code]);
        }
    }
    bodies
}

/// Makes code that stands at one place.
#[derive(Clone, Copy)]
struct Tree(Span);

impl Tree {
    fn expr(self, kind: ExprKind, ty: TypeId) -> Expr {
        Expr { kind, ty, span: self.0 }
    }

    fn block(self, statements: Vec<Expr>) -> Expr {
        self.expr(ExprKind::Block(statements), TypeId::VOID)
    }

    fn leave(self) -> Expr {
        self.block(vec![self.expr(ExprKind::Return(None), TypeId::VOID)])
    }

    fn compare(self, op: BinaryOp, sides: [ExprKind; 2], ty: TypeId) -> Expr {
        let [left, right] = sides.map(|side| Box::new(self.expr(side, ty)));
        self.expr(ExprKind::Binary { op, left, right }, TypeId::BOOL)
    }

    fn unless(self, test: Expr, body: Expr) -> Expr {
        let branches = vec![(test, self.block(vec![]))];
        let kind = ExprKind::If { branches, otherwise: Some(Box::new(body)) };
        self.block(vec![self.expr(kind, TypeId::VOID)])
    }

    /// Before the tick, only a caller of the class is heeded.
    fn ignore_before(self, tick: i64, class: ClassId) -> Expr {
        let sides = [ExprKind::Now, ExprKind::Const(Value::Time(tick))];
        let entity = Box::new(self.expr(ExprKind::Caller, TypeId::MAYBE_ENTITY));
        let is_heeded = self.expr(ExprKind::Is { entity, class }, TypeId::BOOL);
        let is_late = self.compare(BinaryOp::GreaterEqual, sides, TypeId::TIME);
        self.unless(is_late, self.unless(is_heeded, self.leave()))
    }

    fn input(self, logic: &Logic, input: &Input) -> Expr {
        let statements = match input {
            &Input::Output(_, output) => {
                let source = Box::new(self.expr(ExprKind::This, TypeId::ENTITY));
                vec![ExprKind::Emit { source, output, args: vec![] }]
            }
            Input::Use { name, mode, .. } => {
                let (schema, input) = (logic.schema, InputId::USE);
                let ty = schema.types.members(schema.inputs[input].params)[0].1;
                let mode = Value::Enum { name: String::new(), number: *mode };
                let fire = |&receiver| {
                    let target = self.expr(ExprKind::Placed(receiver), TypeId::MAYBE_ENTITY);
                    let args = vec![self.expr(ExprKind::Const(mode.clone()), ty)];
                    let (delay, activator, relayed) = (None, None, false);
                    ExprKind::Fire(Fire { target, input, args, delay, activator, relayed }.into())
                };
                logic.named(name).iter().filter(|&&it| !logic.is_in_map(it)).map(fire).collect()
            }
        };
        self.block(statements.into_iter().map(|kind| self.expr(kind, TypeId::VOID)).collect())
    }
}
