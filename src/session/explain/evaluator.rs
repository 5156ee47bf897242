//! Evaluates any part of a level's code against a world, without running the code around it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fact;
use crate::check::tree::{Body, Expr, ExprKind, LocalId};
use crate::compile::Level;
use crate::program::{FnId, FnKind, Function, KeyId, MethodId, Program, Schema};
use crate::runtime::{Call, Handle, World};
use crate::session::probe::Probe;
use crate::session::subject::handle;
use crate::value::{Type, TypeId, Value};
use crate::{compile, id};

/// What is known of a run of one function.
#[derive(Clone)]
pub struct Env<'a> {
    pub function: FnId,
    pub this: Handle,
    /// `caller` and `activator`.
    pub roles: Option<[Handle; 2]>,
    /// How many calls lead to it.
    pub depth: usize,
    innermost: Option<Rc<Binding<'a>>>,
}

pub struct Binding<'a> {
    local: LocalId,
    pub value: Option<Value>,
    /// What it is computed from.
    pub definition: Option<(&'a Expr, Env<'a>)>,
    outer: Option<Rc<Binding<'a>>>,
}

impl<'a> Env<'a> {
    pub fn new(function: FnId, this: Handle) -> Self {
        Self { function, this, roles: None, depth: 0, innermost: None }
    }

    pub fn of(probe: &Probe) -> Self {
        let [this, caller, activator] = probe.roles;
        let env = Self { roles: Some([caller, activator]), ..Self::new(probe.function, this) };
        env.with_args(probe.args.iter().cloned().map(Some))
    }

    pub fn with_args(self, args: impl IntoIterator<Item = Option<Value>>) -> Self {
        args.into_iter().enumerate().fold(self, |env, (at, arg)| env.with(at.into(), arg, None))
    }

    /// With the locals that a frame names, the outermost first.
    pub fn with_named(mut self, body: &Body, named: &[(String, TypeId, Value)]) -> Self {
        for (name, ty, value) in named {
            for (id, local) in id::enumerate::<LocalId, _>(&body.locals) {
                if local.name == *name && local.ty == *ty {
                    self = self.with(id, Some(value.clone()), None);
                }
            }
        }
        self
    }

    pub fn with(
        &self,
        local: LocalId,
        value: Option<Value>,
        definition: Option<(&'a Expr, Env<'a>)>,
    ) -> Self {
        let binding = Binding { local, value, definition, outer: self.innermost.clone() };
        Self { innermost: Some(binding.into()), ..*self }
    }

    pub fn binding(&self, local: LocalId) -> Option<&Binding<'a>> {
        let mut all = std::iter::successors(self.innermost.as_deref(), |one| one.outer.as_deref());
        all.find(|binding| binding.local == local)
    }
}

/// The parts of one level that have been compiled as functions of their own.
#[derive(Default)]
pub struct Fragments {
    /// A copy of the level's, so that a question adds nothing to the level.
    program: Option<Program>,
    /// By the address of the code. `None` for code that has an effect, or cannot stand alone.
    compiled: FxHashMap<*const Expr, Option<Rc<Fragment>>>,
    overrides: FxHashMap<MethodId, Vec<FnId>>,
}

struct Fragment {
    function: FnId,
    /// Its parameters are the first locals of the code's own function. This tells which it uses.
    uses: Vec<bool>,
    uses_roles: bool,
}

/// What it evaluates leaves no mark on the world.
pub struct Evaluator<'a, 'w> {
    pub level: &'a Level,
    pub world: &'w mut World,
    pub fragments: &'w mut Fragments,
}

impl<'a> Evaluator<'a, '_> {
    pub fn schema(&self) -> &'a Schema {
        &self.level.program.schema
    }

    pub fn body(&self, function: FnId) -> &'a Body {
        &self.level.bodies[function.index()]
    }

    /// `None` if it faults, has an effect, or needs something that only a run would know.
    pub fn value(&mut self, env: &Env<'a>, code: &'a Expr) -> Option<Value> {
        if let ExprKind::Local(local) = code.kind {
            return env.binding(local)?.value.clone();
        }
        let fragment = self.fragments.get(self.level, env.function, code)?;
        let [caller, activator] = if fragment.uses_roles { env.roles? } else { [Handle::NONE; 2] };
        let mut args = vec![];
        for (local, &is_used) in id::enumerate::<LocalId, _>(&fragment.uses) {
            let value =
                if is_used { &env.binding(local)?.value } else { &Some(Value::Bool(false)) };
            args.push(value.clone()?);
        }
        let (function, roles) = (fragment.function, [env.this, caller, activator]);
        self.world
            .query(self.fragments.program.as_ref()?, Call { function, roles, args: &args }, None)
            .ok()
    }

    pub fn truth(&mut self, env: &Env<'a>, test: &'a Expr) -> Option<bool> {
        Some(self.value(env, test)? == Value::Bool(true))
    }

    pub fn entity(&mut self, env: &Env<'a>, code: &'a Expr) -> Option<Handle> {
        let entity = match code.kind {
            ExprKind::This => env.this,
            ExprKind::Placed(placed) => self.world.placed(placed),
            _ => match self.value(env, code)? {
                Value::Entity(entity) => handle(&entity),
                _ => return None,
            },
        };
        self.world.exists(entity).then_some(entity)
    }

    /// The key that some code is, be it by way of a local or a reference to a flag.
    pub fn key(&mut self, env: &Env<'a>, code: &'a Expr) -> Option<(Handle, KeyId)> {
        match &code.kind {
            ExprKind::Key { entity, key } => {
                let (entity, program) = (self.entity(env, entity)?, &self.level.program);
                let class = self.world.class_of(program, entity);
                program.is_subclass(class, self.schema().keys[*key].class).then_some((entity, *key))
            }
            ExprKind::FlagValue(flag) => {
                let Value::Flag(name) = self.value(env, flag)? else { return None };
                let (key, _) = self.schema().world_keys().find(|(_, key)| key.name == name)?;
                Some((Handle::WORLD, key))
            }
            ExprKind::Local(local) => {
                let binding = env.binding(*local).filter(|binding| binding.value.is_some())?;
                let (code, env) = binding.definition.as_ref()?;
                self.key(env, code)
            }
            ExprKind::Convert(inner) if self.schema().types.required(code.ty) == inner.ty => {
                self.key(env, inner)
            }
            // `door?.open`
            ExprKind::If { branches, .. } => {
                let [(test @ Expr { kind: ExprKind::Bind { .. }, .. }, value)] = &branches[..]
                else {
                    return None;
                };
                let inside = self.inside(env, test);
                self.key(&inside, value)
            }
            _ => None,
        }
    }

    /// Gives a local the value that its definition has now, unless it changes later.
    pub fn bind(&mut self, env: &Env<'a>, local: LocalId, code: &'a Expr) -> Env<'a> {
        let is_mutable = self.body(env.function).locals[local].mutable;
        let value = if is_mutable { None } else { self.value(env, code) };
        env.with(local, value, Some((code, env.clone())))
    }

    /// A block's statements other than its `let`s, each with what is known there.
    pub fn statements(&mut self, env: &Env<'a>, block: &'a [Expr]) -> Vec<(Env<'a>, &'a Expr)> {
        let (mut env, mut statements) = (env.clone(), vec![]);
        for statement in block {
            match &statement.kind {
                ExprKind::Let { local, value } => env = self.bind(&env, *local, value),
                _ => statements.push((env.clone(), statement)),
            }
        }
        statements
    }

    /// The key that a statement assigns or edits.
    pub fn written_key(&mut self, env: &Env<'a>, code: &'a Expr) -> Option<Fact> {
        let (entity, key) = self.key(env, written_place(code)?)?;
        Some(Fact::Key(entity, key))
    }

    /// What is known inside the branch of a condition.
    pub fn inside(&mut self, env: &Env<'a>, test: &'a Expr) -> Env<'a> {
        match &test.kind {
            ExprKind::Bind { local, value } => self.bind(env, *local, value),
            _ => env.clone(),
        }
    }

    /// What is known in each turn of a `for` over a list or a map.
    pub fn turns(&mut self, env: &Env<'a>, code: &'a Expr) -> Option<Vec<Env<'a>>> {
        let ExprKind::ForEach { key, item, over, .. } = &code.kind else { return None };
        let pairs = match self.value(env, over)? {
            Value::List(items) => (0..).map(Value::Int).zip(items).collect(),
            Value::Map(pairs) => pairs,
            _ => return None,
        };
        let turn = |(index, value)| {
            let env = env.with(*item, Some(value), None);
            key.map_or(env.clone(), |key| env.with(key, Some(index), None))
        };
        Some(pairs.into_iter().map(turn).collect())
    }

    /// What is known at the start of the function that some code calls.
    pub fn callee(&mut self, env: &Env<'a>, call: &'a Expr) -> Option<Env<'a>> {
        let (this, function) = match &call.kind {
            ExprKind::Call { receiver, function, .. } => (self.entity(env, receiver)?, *function),
            ExprKind::Method { receiver, method, .. } => {
                let this = self.entity(env, receiver)?;
                let class = self.world.class_of(&self.level.program, this);
                (this, self.schema().method(class, *method)?)
            }
            _ => return None,
        };
        Some(self.enter(env, call, function, this))
    }

    /// The same, where it is known what the call runs.
    pub fn enter(
        &mut self,
        env: &Env<'a>,
        call: &'a Expr,
        function: FnId,
        this: Handle,
    ) -> Env<'a> {
        let mut callee = Env { roles: env.roles, depth: env.depth + 1, ..Env::new(function, this) };
        if let ExprKind::Call { args, .. }
        | ExprKind::Method { args, .. }
        | ExprKind::Super { args, .. } = &call.kind
        {
            for (at, arg) in args.iter().enumerate() {
                callee = callee.with(at.into(), self.value(env, arg), Some((arg, env.clone())));
            }
        }
        callee
    }
}

impl Fragments {
    fn get(&mut self, level: &Level, outer: FnId, code: &Expr) -> Option<Rc<Fragment>> {
        if self.program.is_none() {
            self.program = Some(level.program.clone());
            self.overrides = level.program.schema.overrides();
        }
        let address = std::ptr::from_ref(code);
        if !self.compiled.contains_key(&address) {
            let fragment = self.compile(level, outer, code).map(Rc::new);
            self.compiled.insert(address, fragment);
        }
        self.compiled[&address].clone()
    }

    fn compile(&mut self, level: &Level, outer: FnId, code: &Expr) -> Option<Fragment> {
        let (free, uses_roles) = (free_locals(code)?, self.uses_roles_if_pure(level, code)?);
        let count = free.iter().map(|local| local.index() + 1).max().unwrap_or(0);
        let uses: Vec<_> = (0..count).map(|at| free.contains(&at.into())).collect();
        let mut locals = level.bodies[outer.index()].locals.clone();
        for (local, _) in locals.iter_mut().zip(&uses).filter(|(_, is_used)| !**is_used) {
            local.ty = TypeId::BOOL;
        }
        let program = self.program.as_mut()?;
        let params = Type::Tuple(locals[..count].iter().map(|local| local.ty).collect());
        let function = Function {
            kind: FnKind::Command,
            params: program.schema.types.intern(params),
            result: code.ty,
            ..program.schema.functions[outer].clone()
        };
        let function = id::push(&mut program.schema.functions, function);
        let body = Body { locals, code: code.clone().returned() };
        compile::append(program, &[(function, body)]).ok()?;
        Some(Fragment { function, uses, uses_roles })
    }

    /// Whether it, or anything that it may call, reads `caller` or `activator`. `None` if any of
    /// that may change the world.
    fn uses_roles_if_pure(&self, level: &Level, code: &Expr) -> Option<bool> {
        let (mut open, mut seen) = (vec![code], FxHashSet::default());
        let (mut uses_roles, mut is_pure) = (false, true);
        while let Some(code) = open.pop() {
            let mut callees = vec![];
            code.walk(&mut |part| match &part.kind {
                ExprKind::Caller | ExprKind::Activator => uses_roles = true,
                ExprKind::Call { function, .. } => callees.push(*function),
                ExprKind::Method { method, .. } => {
                    callees.extend(self.overrides.get(method).into_iter().flatten());
                }
                ExprKind::Host { host, .. } => {
                    callees.extend(level.program.schema.hosts[*host].default)
                }
                _ => is_pure &= !has_effect(part),
            });
            callees.retain(|&function| seen.insert(function));
            open.extend(callees.iter().map(|function| &level.bodies[function.index()].code));
        }
        is_pure.then_some(uses_roles)
    }
}

/// The place that some code assigns or edits.
pub fn written_place(code: &Expr) -> Option<&Expr> {
    match &code.kind {
        ExprKind::Assign { place, .. } => Some(place.root()),
        ExprKind::Intrinsic { op, args } if op.edits_place() => Some(args.first()?.root()),
        _ => None,
    }
}

/// Whether it changes the world itself, whatever its operands do.
fn has_effect(code: &Expr) -> bool {
    use ExprKind::*;
    if let Some(place) = written_place(code) {
        return !matches!(place.kind, Local(_));
    }
    match &code.kind {
        Intrinsic { op, .. } => op.has_effect(),
        Fire(_) | Emit { .. } | Spawn { .. } | Remove(_) | Goto(_) | Super { .. } => true,
        Wait(_) | WaitUntil { .. } | Every { .. } | When { .. } => true,
        Listen { .. } | Wire(_) | Unwire { .. } | SpendWire => true,
        Error | Const(_) | Local(_) | This | Caller | Activator | Now | Placed(_) => false,
        ById(_) | Key { .. } | Field { .. } | Index { .. } | FlagRef(_) | FlagValue(_) => false,
        Compose(_) | List(_) | Map(_) | Concat(_) | Convert(_) | Nearest { .. } => false,
        Unary { .. } | Binary { .. } | HasValue(_) | Is { .. } | InState { .. } => false,
        Block(_) | Let { .. } | Bind { .. } | Assign { .. } | If { .. } | While { .. } => false,
        ForRange { .. } | ForEach { .. } | Break | Continue | Return(_) | Fail(_) => false,
        Call { .. } | Method { .. } | Host { .. } => false,
    }
}

/// Those that it binds itself, whatever its operands do.
pub fn bound_locals(code: &Expr) -> Vec<LocalId> {
    match code.kind {
        ExprKind::Let { local, .. }
        | ExprKind::Bind { local, .. }
        | ExprKind::ForRange { local, .. }
        | ExprKind::Nearest { filter: Some((local, _)), .. } => vec![local],
        ExprKind::ForEach { key, item, .. } => key.into_iter().chain([item]).collect(),
        _ => vec![],
    }
}

/// Those that it uses and does not bind. `None` if it may leave its function.
fn free_locals(code: &Expr) -> Option<FxHashSet<LocalId>> {
    let (mut bound, mut free, mut returns) = (FxHashSet::default(), FxHashSet::default(), false);
    code.walk(&mut |part| match &part.kind {
        ExprKind::Local(local) if !bound.contains(local) => _ = free.insert(*local),
        ExprKind::Return(_) => returns = true,
        _ => bound.extend(bound_locals(part)),
    });
    (!returns).then_some(free)
}
