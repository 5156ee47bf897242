//! Goals and invariants, from text and back to it.

use crate::check::CommandContext;
use crate::check::tree::{Expr, ExprKind};
use crate::compile::Level;
use crate::limits::Limits;
use crate::program::{FnId, FnKind, LevelSet, Property};
use crate::syntax::{
    Diagnostic, FileKind, Span, ast, did_you_mean, on_one_line, parse_expr, without_comments,
};
use crate::value::TypeId;
use crate::value::escape::Literal;

/// The level's goal of this name, or else a new one with this condition.
pub fn goal(level: &mut Level, text: &str, limits: &Limits) -> Result<Property, Vec<Diagnostic>> {
    if let Some(declared) = level.program.schema.goals.iter().find(|goal| goal.name == text.trim())
    {
        return Ok(declared.clone());
    }
    let file = level.sources.add("<goal>", FileKind::Command, text.into());
    let (span, mut diagnostics) = (Span { file, start: 0, end: text.len() as u32 }, vec![]);
    let condition = parse_expr(text, span, limits, &mut diagnostics);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(diagnostics);
    }
    let block =
        ast::Block { stmts: vec![ast::Stmt { kind: ast::StmtKind::Expr(condition), span }], span };
    let context = CommandContext {
        expected: Some(TypeId::BOOL),
        pure: true,
        is_goal: true,
        ..CommandContext::default()
    };
    // In a campaign it is a goal of the first level that has all its names, unless every level has.
    let mut levels = level.program.schema.each_level(LevelSet::ALL).flatten();
    let mut compile =
        |own| level.add_command(&block, &CommandContext { level: own, ..context.clone() });
    let condition =
        compile(None).or_else(|errors| levels.find_map(|it| compile(Some(it)).ok()).ok_or(errors));
    let condition = condition.map_err(|mut errors| {
        let goals = level.program.schema.goals.iter().map(|goal| goal.name.as_str());
        if let ([error], Some(hint)) = (&mut errors[..], did_you_mean(text.trim(), goals)) {
            error.hint = Some(hint);
        }
        errors
    })?;
    Ok(Property { name: on_one_line(text), condition, instance: None })
}

/// Whether a `--goal` speaks of the current level, so that no command can test it in another.
pub fn is_tied_to_level(level: &Level, condition: FnId) -> bool {
    let reads_level = |expr: &Expr| matches!(expr.kind, ExprKind::Key { key, .. } if Some(key) == level.names.level_flag());
    level.program.schema.functions[condition].kind == FnKind::Command
        && level.bodies[condition.index()].code.contains(reads_level)
}

/// As it is written, so that a command can test it. What a class, a module or a level of a campaign
/// declares is tested by its name, since its words may mean something else at the prompt.
pub fn condition_text(level: &Level, condition: FnId) -> String {
    let schema = &level.program.schema;
    let mut all = schema.goals.iter().chain(&schema.invariants);
    let in_module = level.names.modules.path(schema.functions[condition].span.file).is_some();
    if let Some(own) = all.find(|it| {
        it.condition == condition
            && (in_module || it.instance.is_some() || schema.campaign.is_some())
    }) {
        return format!("holds({})", Literal(own.name.as_bytes()));
    }
    let function = &level.program.schema.functions[condition];
    let text = level.sources.text(function.span);
    let is_declared = level.sources.file(function.span.file).kind != FileKind::Command;
    let start = function
        .about
        .span
        .filter(|_| is_declared)
        .map_or(0, |name| name.end - function.span.start);
    without_comments(&text[start as usize..]).trim_start().trim_start_matches(':').trim().into()
}
