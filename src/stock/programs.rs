//! Two variants of a level's program, which differ from it only in what the map's entities ignore.

use rustc_hash::FxHashMap;

use super::logic::Logic;
use super::pieces::Input;
use crate::check::tree::{Body, Expr, ExprKind, Fire};
use crate::compile::compile;
use crate::program::{About, FnId, FnKind, Function, InputId, Program};
use crate::syntax::ast::BinaryOp;
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId, Value};

/// The level as it can be in the game, where nothing reaches the map before the startup.
pub fn reference(logic: &Logic) -> Result<Program, Vec<Diagnostic>> {
    compile(logic.schema.clone(), &guarded(logic, |tree| tree.block(vec![])))
}

/// The logic alone: of the map's entities, only those that it watches take fires. It gives a
/// function for each input, to be run with the sender as `self`.
pub fn isolated<'i>(
    logic: &Logic,
    inputs: impl Iterator<Item = &'i Input>,
) -> Result<(Program, FxHashMap<Input, FnId>), Vec<Diagnostic>> {
    let mut bodies = guarded(logic, |tree| {
        logic.watched.iter().fold(tree.leave(), |otherwise, &entity| {
            let sides = [ExprKind::This, ExprKind::Placed(entity)];
            tree.unless(tree.compare(BinaryOp::Equal, sides, TypeId::ENTITY), otherwise)
        })
    });
    let (mut schema, mut functions) = (logic.schema.clone(), FxHashMap::default());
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
    Ok((compile(schema, &bodies)?, functions))
}

/// The level's code, in which each input of the game's classes ignores the logic before the startup,
/// and then runs a guard.
fn guarded(logic: &Logic, guard: impl Fn(Tree) -> Expr) -> Vec<Body> {
    let (schema, mut bodies) = (logic.schema, logic.level.bodies.clone());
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
