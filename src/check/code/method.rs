//! The methods of strings, lists and maps. Those that take a lambda become loops.

use super::BodyChecker;
use super::builtin::is_function;
use super::call::Call;
use super::member::MANY_MATCHES;
use crate::check::tree::{Expr, ExprKind, Intrinsic, LocalId};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp};
use crate::value::{Type, TypeId, Value};

/// A type in the signature of a method.
#[derive(Clone, Copy)]
enum Part {
    Plain(TypeId),
    Receiver,
    /// A list's index, or a map's key.
    Key,
    /// A list's item, or a map's value.
    Item,
    /// An item to look for. In a list of entities that may be any entity, whatever its class.
    Sought,
    Optional(&'static Part),
    List(&'static Part),
}

const INT: Part = Part::Plain(TypeId::INT);
const TEXT: Part = Part::Plain(TypeId::TEXT);
const BOOL: Part = Part::Plain(TypeId::BOOL);
const VOID: Part = Part::Plain(TypeId::VOID);
const MAYBE_ITEM: Part = Part::Optional(&Part::Item);

/// How a call is checked.
#[derive(Clone, Copy)]
enum Rule {
    /// An operation on the receiver and these arguments, and its result.
    Call(Intrinsic, &'static [Part], Part),
    /// The same, with 0 as its first argument.
    FromStart(Intrinsic, &'static [Part], Part),
    /// Whether an operation finds the index of its argument.
    Finds(Intrinsic, Part),
    IsEmpty,
    Last,
    RemoveItem,
    Loop(Loop),
}

/// The methods that take a lambda.
#[derive(Clone, Copy, PartialEq)]
enum Loop {
    All,
    Any,
    Count,
    Filter,
    Map,
    SortBy,
}

const TEXT_METHODS: &[(&str, Rule)] = &[
    ("contains", Rule::Finds(Intrinsic::FindText, TEXT)),
    ("ends_with", Rule::Call(Intrinsic::EndsWith, &[TEXT], BOOL)),
    ("find", Rule::Call(Intrinsic::FindText, &[TEXT], Part::Optional(&INT))),
    ("is_empty", Rule::IsEmpty),
    ("len", Rule::Call(Intrinsic::Len, &[], INT)),
    ("lower", Rule::Call(Intrinsic::Lower, &[], TEXT)),
    ("replace", Rule::Call(Intrinsic::Replace, &[TEXT, TEXT], TEXT)),
    ("slice", Rule::Call(Intrinsic::Slice, &[INT, INT], TEXT)),
    ("split", Rule::Call(Intrinsic::Split, &[TEXT], Part::Plain(TypeId::TEXT_LIST))),
    ("starts_with", Rule::Call(Intrinsic::StartsWith, &[TEXT], BOOL)),
    ("trim", Rule::Call(Intrinsic::Trim, &[], TEXT)),
    ("upper", Rule::Call(Intrinsic::Upper, &[], TEXT)),
];

const LIST_METHODS: &[(&str, Rule)] = &[
    ("all", Rule::Loop(Loop::All)),
    ("any", Rule::Loop(Loop::Any)),
    ("clear", Rule::Call(Intrinsic::Clear, &[], VOID)),
    ("contains", Rule::Finds(Intrinsic::IndexOf, Part::Sought)),
    ("count", Rule::Loop(Loop::Count)),
    ("filter", Rule::Loop(Loop::Filter)),
    ("first", Rule::FromStart(Intrinsic::Get, &[], MAYBE_ITEM)),
    ("get", Rule::Call(Intrinsic::Get, &[INT], MAYBE_ITEM)),
    ("index_of", Rule::Call(Intrinsic::IndexOf, &[Part::Sought], Part::Optional(&INT))),
    ("insert", Rule::Call(Intrinsic::Insert, &[INT, Part::Item], VOID)),
    ("is_empty", Rule::IsEmpty),
    ("join", Rule::Call(Intrinsic::Join, &[TEXT], TEXT)),
    ("last", Rule::Last),
    ("len", Rule::Call(Intrinsic::Len, &[], INT)),
    ("map", Rule::Loop(Loop::Map)),
    ("pop", Rule::Call(Intrinsic::Pop, &[], MAYBE_ITEM)),
    ("push", Rule::Call(Intrinsic::Push, &[Part::Item], VOID)),
    ("remove", Rule::RemoveItem),
    ("remove_at", Rule::Call(Intrinsic::RemoveAt, &[INT], Part::Item)),
    ("reverse", Rule::Call(Intrinsic::Reverse, &[], VOID)),
    ("slice", Rule::Call(Intrinsic::Slice, &[INT, INT], Part::Receiver)),
    ("sort_by", Rule::Loop(Loop::SortBy)),
    ("take", Rule::FromStart(Intrinsic::Slice, &[INT], Part::Receiver)),
];

const MAP_METHODS: &[(&str, Rule)] = &[
    ("clear", Rule::Call(Intrinsic::Clear, &[], VOID)),
    ("contains", Rule::Call(Intrinsic::ContainsKey, &[Part::Key], BOOL)),
    ("get", Rule::Call(Intrinsic::Get, &[Part::Key], MAYBE_ITEM)),
    ("is_empty", Rule::IsEmpty),
    ("keys", Rule::Call(Intrinsic::Keys, &[], Part::List(&Part::Key))),
    ("len", Rule::Call(Intrinsic::Len, &[], INT)),
    ("remove", Rule::Call(Intrinsic::RemoveKey, &[Part::Key], MAYBE_ITEM)),
    ("values", Rule::Call(Intrinsic::Values, &[], Part::List(&Part::Item))),
];

fn methods(ty: &Type) -> &'static [(&'static str, Rule)] {
    match ty {
        Type::Text => TEXT_METHODS,
        Type::List(_) => LIST_METHODS,
        Type::Map(..) => MAP_METHODS,
        _ => &[],
    }
}

pub(in crate::check) fn method_names<'a>(ty: &Type) -> impl Iterator<Item = &'a str> + use<'a> {
    methods(ty).iter().map(|method| method.0)
}

pub(super) fn has_method(ty: &Type, word: &str) -> bool {
    method_names(ty).any(|name| name == word)
}

impl BodyChecker<'_> {
    pub(super) fn built_in_method(&mut self, receiver: Expr, call: Call) -> Expr {
        let Call { name, args, span: at } = call;
        let ty = receiver.ty;
        let Some(&(_, rule)) =
            methods(self.env.kind(ty)).iter().find(|method| method.0 == name.text)
        else {
            return self.unknown_method(ty, call);
        };
        let (op, params, result) = match (rule, args) {
            (Rule::Call(Intrinsic::Join, ..), _) if ty != TypeId::TEXT_LIST => {
                return self.unknown_method(ty, call);
            }
            (Rule::Loop(method), [lambda]) => {
                return self.looping_method(receiver, method, lambda).at(at);
            }
            (Rule::IsEmpty | Rule::Loop(Loop::Count), _) => (Intrinsic::Len, vec![], INT),
            (Rule::Loop(_), _) => {
                let error = self.wrong_count(call, 1);
                return self.report(error.hint(format!("as in `xs.{}(|x| ...)`", name.text)));
            }
            (Rule::Call(op, params, result) | Rule::FromStart(op, params, result), _) => {
                (op, params.into(), result)
            }
            (Rule::Finds(op, param), _) => (op, vec![param], Part::Optional(&INT)),
            (Rule::Last, _) => (Intrinsic::Get, vec![], MAYBE_ITEM),
            (Rule::RemoveItem, _) => (Intrinsic::IndexOf, vec![Part::Sought], Part::Optional(&INT)),
        };
        let params: Vec<_> = params.into_iter().map(|part| self.part_type(part, ty, at)).collect();
        let result = self.part_type(result, ty, at);
        let changes = op.edits_place() || matches!(rule, Rule::RemoveItem);
        let mut all = vec![if changes { self.changeable(receiver) } else { receiver }];
        all.extend(self.arguments(call, &params, None));
        if let Rule::FromStart(..) = rule {
            all.insert(1, Expr::int(0, at));
        }
        let mut apply = |all| self.fold(Expr::intrinsic(op, all, result, at));
        match rule {
            Rule::Call(..) | Rule::FromStart(..) | Rule::Loop(_) => apply(all),
            Rule::Finds(..) => apply(all).has_value(),
            Rule::IsEmpty => apply(all).combined(BinaryOp::Equal, Expr::int(0, at), TypeId::BOOL),
            Rule::Last => self.last(all.swap_remove(0), result, at),
            Rule::RemoveItem => self.remove_item(all, result, at),
        }
    }

    fn part_type(&mut self, part: Part, receiver: TypeId, at: Span) -> TypeId {
        let (key, item) = self.env.key_and_item(receiver).unwrap_or((TypeId::ERROR, TypeId::ERROR));
        match part {
            Part::Plain(ty) => ty,
            Part::Receiver => receiver,
            Part::Key => key,
            Part::Sought if self.env.class_of(item).is_some() => TypeId::MAYBE_ENTITY,
            Part::Item | Part::Sought => item,
            Part::Optional(&inner) => {
                let inner = self.part_type(inner, receiver, at);
                self.env.optional(inner)
            }
            Part::List(&item) => {
                let item = self.part_type(item, receiver, at);
                self.env.list_of(item, at)
            }
        }
    }

    fn unknown_method(&mut self, ty: TypeId, Call { name, args, .. }: Call) -> Expr {
        let word = name.text.as_str();
        let hint = match self.env.kind(ty) {
            Type::List(_) if word == "join" => Some("only a list of strings can be joined".into()),
            Type::Target(_) => Some(MANY_MATCHES.into()),
            kind if is_function(word) && methods(kind).is_empty() => {
                Some(format!("it is a function, as in `{word}(x)`"))
            }
            kind => self.env.report.did_you_mean(word, method_names(kind)),
        };
        self.check_for_errors(args);
        if ty == TypeId::ERROR {
            return Expr::error(name.span);
        }
        let message = format!("{} has no method `{word}`", self.env.a_type(ty));
        self.env.unknown("unknown-name", name, message, hint)
    }

    fn last(&mut self, list: Expr, result: TypeId, at: Span) -> Expr {
        let (keep, list) = self.frame.spill(list);
        let length = Expr::intrinsic(Intrinsic::Len, vec![list.clone()], TypeId::INT, at);
        let index = length.combined(BinaryOp::Sub, Expr::int(1, at), TypeId::INT);
        Expr::intrinsic(Intrinsic::Get, vec![list, index], result, at).after(vec![keep])
    }

    /// `xs.remove(x)` takes out the first such item, and gives whether there was one.
    fn remove_item(&mut self, mut args: Vec<Expr>, maybe_index: TypeId, at: Span) -> Expr {
        let before = self.spill_place(&mut args[0]);
        let list = args[0].clone();
        let Type::List(item) = *self.env.kind(list.ty) else { return Expr::error(at) };
        let (is_found, index) =
            self.unwrap(Expr::intrinsic(Intrinsic::IndexOf, args, maybe_index, at));
        let remove = Expr::intrinsic(Intrinsic::RemoveAt, vec![list, index], item, at).discarded();
        let removed = Expr::bool(true, at).after(vec![remove]);
        removed.if_else(is_found, Expr::bool(false, at)).after(before)
    }

    /// A lambda's parameter and body.
    pub(super) fn lambda(
        &mut self,
        lambda: &ast::Expr,
        param: TypeId,
        result: Option<TypeId>,
    ) -> (LocalId, Expr) {
        let ast::ExprKind::Lambda { param: name, body } = &lambda.kind else {
            let hint = "as in `|p| p.shielded`";
            let error =
                self.fail_with_hint("type-mismatch", lambda.span, "expected a lambda", hint);
            return (self.frame.temporary(param), error);
        };
        self.inline(|checker| {
            (checker.bind(name, param, false), checker.typed_or_inferred(body, result))
        })
    }

    /// Like [`super::Frame::spill`], for a local that is changed afterwards.
    fn accumulator(&mut self, first: Expr) -> (Expr, Expr) {
        let (start, local) = self.frame.spill(first);
        if let Some(local) = self.frame.locals.last_mut() {
            local.mutable = true;
        }
        (start, local)
    }

    fn empty_list(&mut self, item: TypeId, at: Span) -> (Expr, Expr) {
        let ty = self.env.list_of(item, at);
        self.accumulator(Expr::constant(Value::List(vec![]), ty, at))
    }

    fn looping_method(&mut self, list: Expr, method: Loop, lambda: &ast::Expr) -> Expr {
        let at = lambda.span;
        let item_type = self.env.schema.types.item(list.ty);
        let is_test = !matches!(method, Loop::Map | Loop::SortBy);
        let (item, outcome) = self.lambda(lambda, item_type, is_test.then_some(TypeId::BOOL));
        let push = |list: &Expr, item| {
            Expr::intrinsic(Intrinsic::Push, vec![list.clone(), item], TypeId::VOID, at)
        };
        let (mut code, body, result) = match method {
            Loop::Any | Loop::All => {
                let is_any = method == Loop::Any;
                let (start, answer) = self.accumulator(Expr::bool(!is_any, at));
                let stop = vec![
                    answer.clone().assigned(Expr::bool(is_any, at)),
                    Expr::void(ExprKind::Break, at),
                ];
                let decides = if is_any { outcome } else { outcome.negated() };
                (vec![start], Expr::statements(stop, at).only_if(decides), answer)
            }
            Loop::Count => {
                let (start, count) = self.accumulator(Expr::int(0, at));
                let step = count.clone().updated(Some(BinaryOp::Add), Expr::int(1, at));
                (vec![start], step.only_if(outcome), count)
            }
            Loop::Filter => {
                let (start, kept) = self.empty_list(item_type, at);
                (vec![start], push(&kept, self.frame.local(item, at)).only_if(outcome), kept)
            }
            Loop::Map => {
                let (start, made) = self.empty_list(outcome.ty, at);
                (vec![start], push(&made, outcome), made)
            }
            Loop::SortBy => {
                let key = self.sort_key(outcome);
                let (start, items) = self.empty_list(item_type, at);
                let (start_keys, keys) = self.empty_list(key.ty, at);
                let both = vec![push(&keys, key), push(&items, self.frame.local(item, at))];
                let sorted = Expr::intrinsic(Intrinsic::SortBy, vec![items, keys], list.ty, at);
                (vec![start, start_keys], Expr::statements(both, at), sorted)
            }
        };
        let (over, body) = (list.into(), body.into());
        code.push(Expr::void(ExprKind::ForEach { key: None, item, over, body }, at));
        result.after(code)
    }

    fn sort_key(&mut self, key: Expr) -> Expr {
        if self.env.has_order(key.ty) || key.ty == TypeId::BOOL {
            return key;
        }
        let message = format!("{} has no order to sort by", self.env.a_type(key.ty));
        self.fail_with_hint("type-mismatch", key.span, message, "give a number or a string")
    }
}
