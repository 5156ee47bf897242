//! The methods of strings, lists and maps. Those that take a lambda become loops.

use crate::check::Checker;
use crate::check::tree::{Expr, ExprKind, Intrinsic, LocalId};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{Type, TypeId, Value};

const TEXT_METHODS: &[&str] = &[
    "contains",
    "ends_with",
    "find",
    "is_empty",
    "len",
    "lower",
    "replace",
    "slice",
    "split",
    "starts_with",
    "trim",
    "upper",
];
const LIST_METHODS: &[&str] = &[
    "all",
    "any",
    "clear",
    "contains",
    "count",
    "filter",
    "first",
    "get",
    "index_of",
    "insert",
    "is_empty",
    "join",
    "last",
    "len",
    "map",
    "pop",
    "push",
    "remove",
    "remove_at",
    "reverse",
    "slice",
    "sort_by",
    "take",
];
const MAP_METHODS: &[&str] =
    &["clear", "contains", "get", "is_empty", "keys", "len", "remove", "values"];

impl Checker<'_> {
    pub(in crate::check) fn method_names(&self, ty: TypeId) -> &'static [&'static str] {
        match self.kind(ty) {
            Type::Text => TEXT_METHODS,
            Type::List(_) => LIST_METHODS,
            Type::Map(..) => MAP_METHODS,
            _ => &[],
        }
    }

    pub(super) fn built_in_method(
        &mut self,
        receiver: Expr,
        name: &Name,
        args: &[ast::Expr],
        at: Span,
    ) -> Expr {
        let (ty, word) = (receiver.ty, name.text.as_str());
        if let (&Type::List(item), [lambda]) = (self.kind(ty), args)
            && matches!(word, "all" | "any" | "count" | "filter" | "map" | "sort_by")
        {
            return self.looping_method(receiver, item, word, lambda).at(at);
        }
        let Some((op, params, result)) = self.method_signature(ty, word, at) else {
            return self.unknown_method(ty, name, args);
        };
        let is_list = matches!(self.kind(ty), Type::List(_));
        let changes = op.edits_place() || word == "remove";
        let mut all = vec![if changes { self.changeable(receiver) } else { receiver }];
        all.extend(self.arguments(name, args, &params, None));
        match word {
            "first" | "take" => all.insert(1, Expr::int(0, at)),
            "last" => return self.last(all.swap_remove(0), result, at),
            "remove" if is_list => return self.remove_item(all, result, at),
            _ => {}
        }
        let call = self.fold(Expr::intrinsic(op, all, result, at));
        match word {
            "is_empty" => call.combined(BinaryOp::Equal, Expr::int(0, at), TypeId::BOOL),
            "contains" if op != Intrinsic::ContainsKey => call.has_value(),
            _ => call,
        }
    }

    /// The operation behind a method, the types of its arguments, and that operation's result.
    fn method_signature(
        &mut self,
        ty: TypeId,
        word: &str,
        at: Span,
    ) -> Option<(Intrinsic, Vec<TypeId>, TypeId)> {
        use Intrinsic::*;
        const INT: TypeId = TypeId::INT;
        const TEXT: TypeId = TypeId::TEXT;
        const VOID: TypeId = TypeId::VOID;
        Some(match (self.kind(ty).clone(), word) {
            (Type::Text | Type::List(_) | Type::Map(..), "len" | "is_empty")
            | (Type::List(_), "count") => (Len, vec![], INT),
            (Type::Text | Type::List(_), "slice") => (Slice, vec![INT, INT], ty),
            (Type::List(_) | Type::Map(..), "clear") => (Clear, vec![], VOID),
            (Type::Text, "starts_with") => (StartsWith, vec![TEXT], TypeId::BOOL),
            (Type::Text, "ends_with") => (EndsWith, vec![TEXT], TypeId::BOOL),
            (Type::Text, "find" | "contains") => (FindText, vec![TEXT], self.optional(INT)),
            (Type::Text, "split") => (Split, vec![TEXT], TypeId::TEXT_LIST),
            (Type::Text, "trim") => (Trim, vec![], TEXT),
            (Type::Text, "lower") => (Lower, vec![], TEXT),
            (Type::Text, "upper") => (Upper, vec![], TEXT),
            (Type::Text, "replace") => (Replace, vec![TEXT, TEXT], TEXT),
            (Type::List(TEXT), "join") => (Join, vec![TEXT], TEXT),
            (Type::List(item), "push") => (Push, vec![item], VOID),
            (Type::List(item), "pop") => (Pop, vec![], self.optional(item)),
            (Type::List(item), "insert") => (Insert, vec![INT, item], VOID),
            (Type::List(item), "remove_at") => (RemoveAt, vec![INT], item),
            (Type::List(_), "reverse") => (Reverse, vec![], VOID),
            (Type::List(_), "take") => (Slice, vec![INT], ty),
            (Type::List(item), "first" | "last") => (Get, vec![], self.optional(item)),
            (Type::List(item), "get") => (Get, vec![INT], self.optional(item)),
            (Type::List(item), "index_of" | "contains" | "remove") => {
                // Any entity may be looked for, whatever the class of those in the list.
                let sought =
                    if self.class_of(item).is_some() { TypeId::MAYBE_ENTITY } else { item };
                (IndexOf, vec![sought], self.optional(INT))
            }
            (Type::Map(key, _), "contains") => (ContainsKey, vec![key], TypeId::BOOL),
            (Type::Map(key, value), "get") => (Get, vec![key], self.optional(value)),
            (Type::Map(key, value), "remove") => (RemoveKey, vec![key], self.optional(value)),
            (Type::Map(key, _), "keys") => (Keys, vec![], self.list_of(key, at)),
            (Type::Map(_, value), "values") => (Values, vec![], self.list_of(value, at)),
            _ => return None,
        })
    }

    fn unknown_method(&mut self, ty: TypeId, name: &Name, args: &[ast::Expr]) -> Expr {
        let word = name.text.as_str();
        let hint = if word == "join" && self.method_names(ty).contains(&word) {
            Some("only a list of strings can be joined".into())
        } else if self.method_names(ty).contains(&word) {
            let error = self.wrong_count(name, 1, args);
            return self.report(error.hint(format!("as in `xs.{word}(|x| ...)`")));
        } else if self.is_target(ty) {
            Some("a name may match many entities: `for e in find(...)` walks them".into())
        } else if super::builtin::BUILT_IN_NAMES.contains(&word) && self.method_names(ty).is_empty()
        {
            Some(format!("it is a function, as in `{word}(x)`"))
        } else {
            self.did_you_mean(word, self.method_names(ty).iter().copied())
        };
        self.skim(args);
        if ty == TypeId::ERROR {
            return Expr::error(name.span);
        }
        self.unknown(
            "unknown-name",
            name,
            format!("{} has no method `{word}`", self.a_type(ty)),
            hint,
        )
    }

    fn last(&mut self, list: Expr, result: TypeId, at: Span) -> Expr {
        let (keep, list) = self.keep(list);
        let length = Expr::intrinsic(Intrinsic::Len, vec![list.clone()], TypeId::INT, at);
        let index = length.combined(BinaryOp::Sub, Expr::int(1, at), TypeId::INT);
        Expr::intrinsic(Intrinsic::Get, vec![list, index], result, at).after(vec![keep])
    }

    /// `xs.remove(x)` takes out the first such item, and gives whether there was one.
    fn remove_item(&mut self, mut args: Vec<Expr>, maybe_index: TypeId, at: Span) -> Expr {
        let before = self.pin(&mut args[0]);
        let list = args[0].clone();
        let Type::List(item) = *self.kind(list.ty) else { return Expr::error(at) };
        let (is_found, index) =
            self.unwrap(Expr::intrinsic(Intrinsic::IndexOf, args, maybe_index, at));
        let remove = Expr::intrinsic(Intrinsic::RemoveAt, vec![list, index], item, at).discarded();
        Expr::bool(true, at)
            .after(vec![remove])
            .if_else(is_found, Expr::bool(false, at))
            .after(before)
    }

    /// A lambda's parameter and body.
    pub(super) fn lambda(
        &mut self,
        lambda: &ast::Expr,
        param: TypeId,
        result: Option<TypeId>,
    ) -> (LocalId, Expr) {
        let ast::ExprKind::Lambda { param: name, body } = &lambda.kind else {
            let error = self.fail_with_hint(
                "type-mismatch",
                lambda.span,
                "expected a lambda",
                "as in `|p| p.shielded`",
            );
            return (self.temporary(param), error);
        };
        self.inline(|checker| {
            (checker.bind(name, param, false), checker.typed_or_inferred(body, result))
        })
    }

    /// Like [`Self::keep`], for a local that is changed afterwards.
    fn accumulator(&mut self, first: Expr) -> (Expr, Expr) {
        let (start, local) = self.keep(first);
        self.frame.locals.last_mut().into_iter().for_each(|local| local.mutable = true);
        (start, local)
    }

    fn empty_list(&mut self, item: TypeId, at: Span) -> (Expr, Expr) {
        let ty = self.list_of(item, at);
        self.accumulator(Expr::constant(Value::List(vec![]), ty, at))
    }

    fn looping_method(
        &mut self,
        list: Expr,
        item_type: TypeId,
        word: &str,
        lambda: &ast::Expr,
    ) -> Expr {
        let at = lambda.span;
        let is_test = !matches!(word, "map" | "sort_by");
        let (item, outcome) = self.lambda(lambda, item_type, is_test.then_some(TypeId::BOOL));
        let push = |list: &Expr, item| {
            Expr::intrinsic(Intrinsic::Push, vec![list.clone(), item], TypeId::VOID, at)
        };
        let (mut code, body, result) = match word {
            "any" | "all" => {
                let is_any = word == "any";
                let (start, answer) = self.accumulator(Expr::bool(!is_any, at));
                let settle = vec![
                    answer.clone().assigned(Expr::bool(is_any, at)),
                    Expr::void(ExprKind::Break, at),
                ];
                let settles = if is_any { outcome } else { outcome.negated() };
                (vec![start], Expr::statements(settle, at).only_if(settles), answer)
            }
            "count" => {
                let (start, count) = self.accumulator(Expr::int(0, at));
                let step = count.clone().updated(Some(BinaryOp::Add), Expr::int(1, at));
                (vec![start], step.only_if(outcome), count)
            }
            "filter" => {
                let (start, kept) = self.empty_list(item_type, at);
                (vec![start], push(&kept, self.local(item, at)).only_if(outcome), kept)
            }
            "map" => {
                let (start, made) = self.empty_list(outcome.ty, at);
                (vec![start], push(&made, outcome), made)
            }
            _ => {
                let key = self.sort_key(outcome);
                let ((start, items), (start_keys, keys)) =
                    (self.empty_list(item_type, at), self.empty_list(key.ty, at));
                let both = vec![push(&keys, key), push(&items, self.local(item, at))];
                let sorted = Expr::intrinsic(Intrinsic::SortBy, vec![items, keys], list.ty, at);
                (vec![start, start_keys], Expr::statements(both, at), sorted)
            }
        };
        let (over, body) = (list.into(), body.into());
        code.push(Expr::void(ExprKind::ForEach { key: None, item, over, body }, at));
        result.after(code)
    }

    fn sort_key(&mut self, key: Expr) -> Expr {
        if self.has_order(key.ty) || key.ty == TypeId::BOOL {
            return key;
        }
        let message = format!("{} has no order to sort by", self.a_type(key.ty));
        self.fail_with_hint("type-mismatch", key.span, message, "give a number or a string")
    }
}
