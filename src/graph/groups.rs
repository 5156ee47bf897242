//! The boxes of a picture: a module, an entity with its parts, or a row. Each can be folded into one node.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tickwire_vm::sort::SharedSort;

use super::picture::{Group, GroupId, Node, NodeId, NodeKind, Picture};
use super::unknown;
use super::wiring::classname;
use crate::Error;
use crate::check::counted;
use crate::id::{self, enumerate};
use crate::lint::Level;
use crate::program::PlacedId;
use crate::syntax::{Span, did_you_mean};
use crate::value::{ClassId, matches_wildcard};

/// A row with more nodes than this is always folded.
const LONGEST_ROW: usize = 40;

#[derive(PartialEq, Eq, Hash)]
enum Subject<'a> {
    Module(&'a str),
    Instance(PlacedId),
    /// By its owner and its class.
    Row(Option<PlacedId>, ClassId),
}

/// Makes each box when something is first put in it.
pub struct Grouper<'a> {
    level: Level<'a>,
    pub groups: Vec<Group>,
    known: FxHashMap<Subject<'a>, GroupId>,
}

impl<'a> Grouper<'a> {
    pub fn new(level: Level<'a>) -> Self {
        Self { level, groups: vec![], known: FxHashMap::default() }
    }

    /// The innermost box that holds an entity. One with parts is in its own.
    pub fn of_entity(&mut self, entity: PlacedId) -> Option<GroupId> {
        let level = self.level;
        if level.schema.placed[entity].parts.is_empty() {
            return self.around(entity);
        }
        Some(self.find(Subject::Instance(entity), |this| Group {
            title: level.label(entity),
            detail: classname(level, entity),
            parent: this.around(entity),
            is_row: false,
        }))
    }

    fn around(&mut self, entity: PlacedId) -> Option<GroupId> {
        let (level, placed) = (self.level, &self.level.schema.placed[entity]);
        let outer = |this: &mut Self| match placed.owner.filter(|&it| it != PlacedId::WORLD) {
            Some(owner) => this.of_entity(owner),
            None => this.of_source(placed.span).filter(|_| entity != PlacedId::WORLD),
        };
        let Some(row) = level.schema.row(placed.class) else { return outer(self) };
        let path = placed.identifier.as_deref().and_then(|path| path.rsplit_once('['));
        Some(self.find(Subject::Row(placed.owner, placed.class), |this| Group {
            title: path.map_or(&*row.word, |(path, _)| path).into(),
            detail: format!("{} ×{}", classname(level, entity), row.members.len()),
            parent: outer(this),
            is_row: true,
        }))
    }

    /// That of the module in which something is written.
    pub fn of_source(&mut self, at: Span) -> Option<GroupId> {
        Some(self.module(self.level.loaded.modules.path(at.file)?))
    }

    fn module(&mut self, path: &'a str) -> GroupId {
        self.find(Subject::Module(path), |this| Group {
            title: path.into(),
            detail: "module".into(),
            parent: path.rsplit_once('.').map(|(outer, _)| this.module(outer)),
            is_row: false,
        })
    }

    fn find(&mut self, subject: Subject<'a>, make: impl FnOnce(&mut Self) -> Group) -> GroupId {
        if let Some(&known) = self.known.get(&subject) {
            return known;
        }
        let group = make(self);
        *self.known.entry(subject).or_insert(id::push(&mut self.groups, group))
    }
}

/// A step of a walk over the nodes, box by box.
pub enum Step<'a> {
    Enter(GroupId, &'a Group),
    Node(usize, &'a Node),
    Leave,
}

impl Picture {
    /// The boxes around a node, the innermost first.
    pub fn boxes_of(&self, node: NodeId) -> impl Iterator<Item = GroupId> {
        std::iter::successors(self.nodes[node].group, |&group| self.groups[group].parent)
    }

    pub fn walk(&self) -> Vec<Step<'_>> {
        let way_in = |node: usize| {
            let mut way = Vec::from_iter(self.boxes_of(node.into()));
            way.reverse();
            (way, node)
        };
        let mut ways: Vec<_> = (0..self.nodes.len()).map(way_in).collect();
        ways.shared_sort();
        let (mut steps, mut open) = (vec![], vec![]);
        for (way, node) in ways {
            let shared = open.iter().zip(&way).take_while(|(a, b)| a == b).count();
            steps.extend(open[shared..].iter().map(|_| Step::Leave));
            steps.extend(way[shared..].iter().map(|&id| Step::Enter(id, &self.groups[id])));
            steps.push(Step::Node(node, &self.nodes[node]));
            open = way;
        }
        steps.extend(open.iter().map(|_| Step::Leave));
        steps
    }

    /// Folds each box whose title fits a name or a pattern.
    pub fn fold(&mut self, pattern: &str) -> Result<(), Error> {
        let fits = |group: &Group| {
            !group.title.is_empty() && matches_wildcard(pattern.as_bytes(), group.title.as_bytes())
        };
        let is_folded: Vec<_> = self.groups.iter().map(fits).collect();
        if !is_folded.contains(&true) && pattern != "*" {
            let hint = did_you_mean(pattern, self.groups.iter().map(|group| &*group.title));
            return Err(unknown("module, row or entity with parts", pattern, hint));
        }
        self.fold_groups(&is_folded);
        Ok(())
    }

    pub(super) fn fold_long_rows(&mut self) {
        let mut sizes = vec![0; self.groups.len()];
        for group in (0..self.nodes.len()).flat_map(|node| self.boxes_of(node.into())) {
            sizes[group.index()] += 1;
        }
        let is_long = |(group, size): (&Group, usize)| group.is_row && size > LONGEST_ROW;
        self.fold_groups(&Vec::from_iter(self.groups.iter().zip(sizes).map(is_long)));
    }

    /// The wires into and out of a box then end at it, and those inside it are not drawn.
    fn fold_groups(&mut self, is_folded: &[bool]) {
        let mut contents = IndexMap::<_, Vec<NodeId>, FxBuildHasher>::default();
        let mut folded_into = vec![None; self.nodes.len()];
        for (id, _) in enumerate(&self.nodes) {
            if let Some(group) = self.boxes_of(id).filter(|it| is_folded[it.index()]).last() {
                contents.entry(group).or_default().push(id);
                folded_into[id.index()] = Some(group);
            }
        }
        if contents.is_empty() {
            return;
        }
        self.edges.retain(|edge| {
            let [from, to] = [edge.from, edge.to].map(|end| folded_into[end.index()]);
            from.is_none() || from != to
        });
        let mut is_kept: Vec<_> = folded_into.iter().map(Option::is_none).collect();
        for (&group, nodes) in &contents {
            let (Group { title, detail, parent, is_row }, mut folded) =
                (&self.groups[group], Node::default());
            for node in nodes.iter().map(|&id| std::mem::take(&mut self.nodes[id])) {
                // A rule stands for `world`, which is in no box.
                folded.entities.extend(node.entities.into_iter().filter(|&entity| entity != 0));
                folded.is_focus |= node.is_focus;
                folded.hidden_links += node.hidden_links;
            }
            folded.detail = match is_row {
                true => detail.clone(),
                false => format!("{detail}, {}", counted(nodes.len(), "node")),
            };
            self.nodes[nodes[0]] =
                Node { kind: NodeKind::Folded, title: title.clone(), group: *parent, ..folded };
            is_kept[nodes[0].index()] = true;
        }
        self.merge(&Vec::from_iter(contents.into_values()));
        self.merge_parallel_edges();
        self.shorten_labels();
        self.keep(&is_kept);
    }
}
