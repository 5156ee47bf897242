//! The syntax tree. What could not be parsed is an `Error` node, already reported.

use std::cmp::Ordering;

use super::Span;

#[derive(Clone, Debug, Default)]
pub struct File {
    pub decls: Vec<Decl>,
}

/// A word, or where a module may stand before it, a path such as `crypt.Lever`.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A string without interpolation. It is bytes, since a map's text need not be UTF-8.
#[derive(Clone, Debug, PartialEq)]
pub struct Quoted {
    pub bytes: Vec<u8>,
    pub span: Span,
}

/// An item of a file or a member of a body. They are one type because the top level is the body
/// of `world`; the checker says which may stand where.
#[derive(Clone, Debug)]
pub struct Decl {
    /// The `///` lines above it, without their slashes.
    pub docs: String,
    pub attributes: Vec<Attribute>,
    pub kind: DeclKind,
    pub span: Span,
}

impl Decl {
    /// One without docs or attributes.
    pub fn new(kind: DeclKind, span: Span) -> Self {
        Self { docs: String::new(), attributes: vec![], kind, span }
    }

    /// The declarations in its body, if it is a class, an entity or a state.
    pub fn members(&self) -> &[Decl] {
        match &self.kind {
            DeclKind::Class(class) => &class.members,
            DeclKind::Entity(entity) => &entity.members,
            DeclKind::State { members, .. } => members,
            _ => &[],
        }
    }
}

#[cfg(feature = "tools")]
impl Decl {
    /// The name and the docs of each value of an enum, or of each field of a struct.
    pub fn parts(&self) -> impl Iterator<Item = (&Name, &str)> {
        let (variants, fields): (&[Variant], &[Field]) = match &self.kind {
            DeclKind::Enum { variants, .. } => (variants, &[]),
            DeclKind::Struct { fields, .. } => (&[], fields),
            _ => (&[], &[]),
        };
        let variants = variants.iter().map(|variant| (&variant.name, &*variant.docs));
        variants.chain(fields.iter().map(|field| (&field.name, &*field.docs)))
    }
}

/// `@master` or `@allow("never-fired")`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub args: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum DeclKind {
    /// `use std.logic`, with the dots in the name.
    UseLibrary(Name),
    /// `use "doors.wire"`, or `use "crypt.wire" as crypt`.
    UseFile(Quoted, Option<Name>),
    Tickrate(Expr),
    Flag {
        name: Name,
        regional: bool,
        ty: Option<Type>,
        value: Option<Expr>,
    },
    Const {
        name: Name,
        ty: Option<Type>,
        value: Expr,
    },
    Fn(Function),
    /// `enum Status { Locked, Unlocked = 3 }`, or the same with `bits`.
    Enum {
        name: Name,
        is_bits: bool,
        variants: Vec<Variant>,
    },
    Struct {
        name: Name,
        fields: Vec<Field>,
    },
    Class(Class),
    Entity(Entity),
    /// `key: string as "m_iszValueName" = "health"`. The value may also stand before `as`.
    Key {
        name: Name,
        ty: Type,
        spelling: Option<Quoted>,
        value: Option<Expr>,
    },
    /// `travel = 2s`
    Set {
        name: Name,
        value: Expr,
    },
    /// `"delay" = "0,5"`: a map pair, if the value is a plain string.
    Pair {
        key: Quoted,
        value: Expr,
    },
    Input(Input),
    Output {
        name: Name,
        params: Vec<Param>,
    },
    Reaction {
        trigger: Trigger,
        response: Response,
    },
    Every {
        period: Expr,
        response: Response,
    },
    When {
        condition: Expr,
        response: Response,
    },
    State {
        name: Name,
        is_history: bool,
        timeout: Option<Box<Timeout>>,
        members: Vec<Decl>,
    },
    Goal {
        name: Name,
        condition: Expr,
    },
    Invariant {
        name: Name,
        condition: Expr,
    },
    /// With the name that it would have declared, so that its uses are not reported too.
    Error(Option<Name>),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub is_host: bool,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    /// Only a `host fn` may lack one.
    pub body: Option<Block>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    /// A reaction's parameters may leave it out.
    pub ty: Option<Type>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    #[cfg(feature = "tools")]
    pub docs: String,
    pub name: Name,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Field {
    #[cfg(feature = "tools")]
    pub docs: String,
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub ty: Type,
    pub value: Option<Expr>,
    pub span: Span,
}

/// `class Monster: Base as "monster_*", "cycler" { }`. The base may also follow the spellings.
#[derive(Clone, Debug)]
pub struct Class {
    pub name: Name,
    pub base: Option<Name>,
    pub spellings: Vec<Quoted>,
    pub members: Vec<Decl>,
}

/// `entity troll: Monster if !bridge_down { }`
#[derive(Clone, Debug)]
pub struct Entity {
    /// `_` for an entity without one.
    pub name: Name,
    pub row: Option<Box<Row>>,
    pub class: Option<Quoted>,
    /// Whether its class is a map's classname in quotes, rather than a word.
    pub has_classname: bool,
    pub condition: Option<Expr>,
    pub members: Vec<Decl>,
}

/// The `for 0.5s then Open` of a state, as the two statements that it stands for.
#[derive(Clone, Debug)]
pub struct Timeout {
    pub wait: Stmt,
    pub goto: Stmt,
}

/// `[i in 0..8]`, after the name of an entity.
#[derive(Clone, Debug)]
pub struct Row {
    pub variable: Name,
    pub over: Expr,
}

/// `input Open { }`, or `action Take if !taken { }`.
#[derive(Clone, Debug)]
pub struct Input {
    pub name: Name,
    pub is_action: bool,
    pub params: Vec<Param>,
    pub guard: Option<Expr>,
    pub response: Response,
}

/// The left side of a reaction or a wire: `gate.OnOpened(a) if a > 1`.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub source: Option<Expr>,
    pub output: Name,
    pub params: Vec<Param>,
    pub guard: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Response {
    Block(Block),
    /// `-> gate.Open after 1s once`
    Wire(Box<Fire>),
}

/// What follows `fire` or `->`. A last capitalised word after a dot is the input.
#[derive(Clone, Debug)]
pub struct Fire {
    pub target: Expr,
    pub input: Option<Name>,
    pub args: Vec<Expr>,
    pub after: Option<Expr>,
    pub by: Option<Expr>,
    /// `3 times`. `once` is the number 1, with the span of the word.
    pub times: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `int`, `Door`, `list<int>`, `target<Door>`
    Named {
        name: Name,
        args: Vec<Type>,
    },
    Optional(Box<Type>),
    /// `0..8` or `1..=6`, for an action's parameter.
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Block {
    /// Where a value is wanted, a last `StmtKind::Expr` gives it.
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Let {
        name: Name,
        mutable: bool,
        ty: Option<Type>,
        value: Option<Expr>,
    },
    Assign {
        place: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// Also an `if` or a `match` that stands alone.
    Expr(Expr),
    While {
        condition: Condition,
        body: Block,
    },
    /// `for x in xs`, or `for k, v in m`.
    For {
        first: Name,
        second: Option<Name>,
        over: Expr,
        body: Block,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Print(Expr),
    /// `leave "cave.wire"`, or `leave came_from` with a value of the type `Level`.
    Leave(Expr),
    Assert {
        condition: Expr,
        message: Option<Expr>,
    },
    Fire(Box<Fire>),
    /// `emit OnOpened`, or `emit world.OnAlarm(2)`.
    Emit {
        source: Option<Expr>,
        output: Name,
        args: Vec<Expr>,
    },
    Wire {
        trigger: Box<Trigger>,
        fire: Box<Fire>,
    },
    Unwire {
        trigger: Box<Trigger>,
        fire: Box<Fire>,
    },
    /// `cancel`, or `cancel door.Close`. That has only a target and an input.
    Cancel(Option<Box<Fire>>),
    Remove(Expr),
    /// `goto Fall.Bounce`
    Goto(Vec<Name>),
    Wait(Expr),
    WaitUntil {
        condition: Expr,
        within: Option<Expr>,
    },
    Error,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// A derived one is compiled again, with the whole tree's, for each module that uses it.
impl Clone for Expr {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self { kind: self.kind.clone(), span: self.span }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    None,
    Bool(bool),
    /// A minus sign straight before the digits is part of the number.
    Int(i64),
    Float(f64),
    /// `290ms`. The digits are kept, without underscores, so that they round exactly.
    Time {
        amount: String,
        unit: TimeUnit,
    },
    Text(Vec<u8>),
    /// A string with at least one `{hole}`. Its plain parts are `Text` nodes.
    Interpolated(Vec<Expr>),
    /// Any word, `self`, `now`, `caller`, `activator` and `world` among them.
    Name(String),
    /// `#12`
    EntityId(u32),
    /// `super`, which passes on the input's own arguments, or `super(Off)`. In a `fn` it is also
    /// the receiver in `super.f()`.
    Super(Option<Vec<Expr>>),
    /// `&vault_opened`
    FlagRef(Name),
    Vector(Box<[Expr; 3]>),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Struct {
        name: Name,
        fields: Vec<(Name, Expr)>,
    },
    Spawn {
        class: Name,
        fields: Vec<(Name, Expr)>,
    },
    Lambda {
        param: Name,
        body: Box<Expr>,
    },
    Range {
        start: Box<Expr>,
        end: Box<Expr>,
        inclusive: bool,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `a.b`, or `a?.b` if `optional`.
    Member {
        base: Box<Expr>,
        name: Name,
        optional: bool,
    },
    Call {
        name: Name,
        args: Vec<Expr>,
    },
    /// `a.f(x)`, or `a?.f(x)` if `optional`.
    Method {
        base: Box<Expr>,
        name: Name,
        args: Vec<Expr>,
        optional: bool,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    Is {
        value: Box<Expr>,
        class: Name,
    },
    As {
        value: Box<Expr>,
        ty: Box<Type>,
    },
    /// `lock in Fall.Bounce`, `room in [Hall, Crypt]` or `count in 1..4`.
    In {
        value: Box<Expr>,
        among: Box<Expr>,
    },
    /// Each `else if` is one more branch, so a long chain does not nest.
    If {
        branches: Vec<(Condition, Block)>,
        otherwise: Option<Block>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<Arm>,
    },
    Error,
}

/// The head of an `if` or a `while`: `open`, or `let d = door`.
#[derive(Clone, Debug)]
pub struct Condition {
    pub binding: Option<Name>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// The alternatives between `|`: constants or ranges. Empty for `_`.
    pub patterns: Vec<Expr>,
    /// A bare expression or statement after `=>` is a block of one.
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Ticks,
    Seconds,
    Milliseconds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
    /// `??`
    OrElse,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        super::build::symbol_of(self)
    }

    /// What a comparison makes of an order. `None` for any other operator.
    pub fn comparison(self) -> Option<fn(Ordering) -> bool> {
        Some(match self {
            Self::Equal => Ordering::is_eq,
            Self::NotEqual => Ordering::is_ne,
            Self::Less => Ordering::is_lt,
            Self::LessEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterEqual => Ordering::is_ge,
            _ => return None,
        })
    }
}

/// A line of the command language that is Wire rather than a verb.
#[derive(Clone, Debug)]
#[cfg(feature = "tools")]
pub enum Snippet {
    Statements(Block),
    Declarations(File),
}
