//! `leave`, which names the next level in `current_level` and then does as `reenter()` does.

use std::path::Path;

use super::BodyChecker;
use crate::check::tree::{Expr, Intrinsic};
use crate::load::Levels;
use crate::program::LevelId;
use crate::syntax::{Span, ast};
use crate::value::{Text, TypeId};

const SPELLING: &str = "name the next level's file in plain quotes, as in `leave \"cave.wire\"`";

impl BodyChecker<'_> {
    pub(super) fn leave(&mut self, to: &ast::Expr, at: Span) -> Expr {
        let Some(flag) = self.env.names.level_flag() else {
            let hint =
                if self.env.is_command() { "a `leave` in its file makes it one" } else { SPELLING };
            return self.fail_with_hint("bad-leave", at, "this level is in no campaign", hint);
        };
        let ty = self.env.schema.keys[flag].ty;
        let level = match &to.kind {
            ast::ExprKind::Text(file) => self.level_in(&Text::decode(file), ty, to.span),
            _ => self.value(to, Some(ty)),
        };
        if level.ty == TypeId::TEXT {
            let message = "the level's file must be known before the game runs";
            return self.fail_with_hint("bad-leave", to.span, message, SPELLING);
        }
        let store = self.env.flag_at(flag, at).assigned(self.coerce(level, ty));
        let reenter = Expr::intrinsic(Intrinsic::Reenter, vec![], TypeId::VOID, at);
        Expr::statements(vec![store, reenter], at)
    }

    fn level_in(&mut self, file: &str, ty: TypeId, at: Span) -> Expr {
        let Some(game) = &self.env.names.game else { return Expr::error(at) };
        let Levels { exits, paths, names, .. } = &game.levels;
        // A command reads no files, so it can only name a level that is loaded.
        let by_name = || paths.iter().position(|path| path.ends_with(Path::new(file)));
        let typed = by_name().filter(|_| self.env.is_command()).map(LevelId::from);
        match exits.get(&at).copied().or(typed) {
            Some(level) => Expr::constant(self.env.numbered(ty, level.0.into()), ty, at),
            None if self.env.names.is_incomplete => Expr::error(at),
            None => {
                let hint = format!("its levels are `{}`", names.join("`, `"));
                let message = format!("the campaign has no level `{file}`");
                self.fail_with_hint("bad-leave", at, message, hint)
            }
        }
    }
}
