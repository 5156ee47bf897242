//! `pending`: what is due and when, and what waits for a condition.

use tickwire_vm::sort::SharedSort;

use super::command::Word;
use super::table::table;
use super::{Result, Session, trace};
use crate::check::tree::{Expr, ExprKind};
use crate::compile::Level;
use crate::program::{FnId, OutputId};
use crate::runtime::{Handle, Pending, PendingKind};
use crate::syntax::Span;

impl Session<'_> {
    pub(super) fn pending(&mut self, name: Option<&Word>) -> Result {
        let chosen = name.map(|name| self.find(name)).transpose()?;
        let is_chosen =
            |entity: &Handle| chosen.as_ref().is_none_or(|chosen| chosen.contains(entity));
        let (program, world) = (&self.level().program, self.world());
        let mut all = world.pending(program);
        all.retain(|pending| match &pending.kind {
            _ if is_chosen(&pending.owner) => true,
            PendingKind::Fire { target, .. } => self.matches_of(target).iter().any(is_chosen),
            _ => false,
        });
        all.shared_sort_by_key(|pending| (pending.left.is_none(), pending.left));
        let mut rows: Vec<_> = all.iter().map(|pending| self.pending_row(pending)).collect();
        rows.extend(
            world.handles().filter(is_chosen).filter_map(|entity| self.ticking_row(entity)),
        );
        let mut lines = table(rows);
        if world.draws().len() > 0 && chosen.is_none() {
            let draws: Vec<_> = world.draws().map(trace::brief).collect();
            lines.push(format!("the next draws are {}", draws.join(", ")));
        }
        self.reply_lines(lines, "nothing is pending")
    }

    fn pending_row(&self, pending: &Pending) -> Vec<String> {
        let Level { program, sources, .. } = self.level();
        let site = pending.pc.and_then(|pc| program.site(pc));
        let (owner, function) = (self.label(pending.owner), site.map(|site| site.function));
        let head = function.and_then(|function| self.head_of(function));
        let code = head.or(site.map(|site| site.span)).map(|span| trace::quote(sources, span));
        let (code, within) = (code.unwrap_or_default(), self.in_state(pending.owner));
        let what = match &pending.kind {
            PendingKind::Fire { target, input, args, caller } => {
                let caller = caller.as_ref().map_or(String::new(), |caller| format!("{caller} "));
                format!("{caller}-> {target}.{}{}", self.input_name(*input), trace::Arguments(args))
            }
            PendingKind::Every => format!("{owner}{within} runs every {code}"),
            PendingKind::When => format!("{owner}{within} watches {code}"),
            PendingKind::Wait | PendingKind::Until => {
                let code = site.map(|site| trace::quote(sources, site.span));
                format!("{owner}{within} is at {}", code.unwrap_or_default())
            }
        };
        let is_fire = matches!(pending.kind, PendingKind::Fire { .. });
        let when = match pending.left {
            Some(left) if !is_fire && self.world().has_paused(pending.owner) => {
                format!("paused, {left}t left")
            }
            Some(left) => format!("tick {}", self.world().now().saturating_add(left)),
            None => "waiting".into(),
        };
        vec![when, what, site.map_or(String::new(), |site| trace::place(sources, site.span))]
    }

    fn ticking_row(&self, entity: Handle) -> Option<Vec<String>> {
        let Level { program, sources, .. } = self.level();
        let &first = program.reactions(self.world().vtable(entity), OutputId::ON_TICK).first()?;
        let when = if self.world().has_paused(entity) { "paused" } else { "each tick" };
        let what = format!("{}{} runs OnTick", self.label(entity), self.in_state(entity));
        Some(vec![when.into(), what, trace::place(sources, program.function_at(first)?.span)])
    }

    /// The period of an `every`, or the condition of a `when`.
    fn head_of(&self, function: FnId) -> Option<Span> {
        let Expr { kind, .. } = &self.level().bodies[function.index()].code;
        match kind {
            ExprKind::Every { period: head, .. } | ExprKind::When { condition: head, .. } => {
                Some(head.span)
            }
            _ => None,
        }
    }

    fn in_state(&self, entity: Handle) -> String {
        let state = if self.world().exists(entity) { self.state_of(entity) } else { "" };
        if state.is_empty() { String::new() } else { format!(", in {state},") }
    }
}
