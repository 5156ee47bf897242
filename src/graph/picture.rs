//! What a graph shows, before it has a format or any coordinates.

use crate::check::counted;
use crate::id::define_id;
use crate::syntax::Span;

define_id!(NodeId => Node);
define_id!(GroupId => Group);

#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub title: String,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Only those with a node in them are drawn.
    pub groups: Vec<Group>,
    /// On a floor plan, the names of the flags that hold the player's room and way.
    pub player_flags: Vec<String>,
}

/// A box around some nodes.
#[derive(Clone, Debug, Default)]
pub struct Group {
    pub title: String,
    pub detail: String,
    pub parent: Option<GroupId>,
    pub is_row: bool,
}

impl Group {
    pub fn heading(&self) -> String {
        format!("{}: {}", self.title, self.detail)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub title: String,
    /// A smaller line below the title, such as a class.
    pub detail: String,
    /// Further lines: what a room holds.
    pub contents: Vec<String>,
    pub kind: NodeKind,
    /// The innermost box that holds it.
    pub group: Option<GroupId>,
    /// The placed entities that it stands for.
    pub entities: Vec<u32>,
    /// The code of a rule.
    pub span: Option<Span>,
    /// Whether `--around` named it.
    pub is_focus: bool,
    /// Its links that `--around` left out.
    pub hidden_links: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NodeKind {
    #[default]
    Entity,
    /// An entity without a name. Such entities merge if they do the same.
    Unnamed,
    Flag,
    /// A handler of the top level.
    Rule,
    /// All the entities of a class.
    Class,
    /// A box, with all that is in it.
    Folded,
    /// A name that nothing has.
    Missing,
    State,
    Room,
    /// The room in which the player starts.
    Start,
    /// No one thing: the activator, any state, or where a state machine starts.
    Abstract,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: EdgeKind,
    pub label: Vec<String>,
    pub is_two_way: bool,
    /// On a floor plan, the way that it stands for.
    pub entity: Option<u32>,
}

/// Earlier kinds matter more, so a large graph is cut at the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EdgeKind {
    Broken,
    Fire,
    /// From a master to what it locks.
    Master,
    Path,
    /// A key or flag is written or read.
    Data,
    Kill,
    /// The rest join rooms.
    Way,
    Door,
    Timed,
    Conditional,
    Locked,
}

pub struct EdgeStyle {
    pub name: &'static str,
    /// For a light background. Each kind also has its own dashes or arrowhead.
    pub colour: &'static str,
    /// As SVG's `stroke-dasharray`.
    pub dashes: &'static str,
}

impl Edge {
    pub fn new(from: NodeId, to: NodeId, kind: EdgeKind, label: Vec<String>) -> Self {
        Self { from, to, kind, label, is_two_way: false, entity: None }
    }
}

impl EdgeKind {
    pub const ALL: [Self; 11] = [
        Self::Fire,
        Self::Kill,
        Self::Master,
        Self::Data,
        Self::Path,
        Self::Broken,
        Self::Way,
        Self::Door,
        Self::Timed,
        Self::Conditional,
        Self::Locked,
    ];

    pub fn style(self) -> EdgeStyle {
        match self {
            Self::Broken => EdgeStyle { name: "broken", colour: "#cf222e", dashes: "4 3" },
            Self::Fire => EdgeStyle { name: "fire", colour: "#46505c", dashes: "none" },
            Self::Master => EdgeStyle { name: "master", colour: "#8250df", dashes: "8 3" },
            Self::Path => EdgeStyle { name: "path", colour: "#1a7f37", dashes: "8 3 2 3" },
            Self::Data => EdgeStyle { name: "data", colour: "#0969da", dashes: "2 3" },
            Self::Kill => EdgeStyle { name: "kill", colour: "#bc4c00", dashes: "none" },
            Self::Way => EdgeStyle { name: "way", colour: "#46505c", dashes: "none" },
            Self::Door => EdgeStyle { name: "door", colour: "#8250df", dashes: "14 3" },
            Self::Timed => EdgeStyle { name: "timed", colour: "#1a7f37", dashes: "5 4" },
            Self::Conditional => EdgeStyle { name: "only-if", colour: "#0969da", dashes: "2 3" },
            Self::Locked => EdgeStyle { name: "locked", colour: "#bc4c00", dashes: "8 3 2 3" },
        }
    }
}

impl NodeKind {
    pub fn is_round(self) -> bool {
        match self {
            Self::Entity
            | Self::Unnamed
            | Self::Folded
            | Self::Class
            | Self::Room
            | Self::Start => false,
            Self::Flag | Self::Rule | Self::Missing | Self::State | Self::Abstract => true,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Entity => "entity",
            Self::Unnamed => "unnamed",
            Self::Flag => "flag",
            Self::Rule => "rule",
            Self::Class => "class",
            Self::Folded => "folded",
            Self::Missing => "missing",
            Self::State => "state",
            Self::Room => "room",
            Self::Start => "room start",
            Self::Abstract => "abstract",
        }
    }
}

impl Node {
    pub fn new(kind: NodeKind, title: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind, title: title.into(), detail: detail.into(), ..Self::default() }
    }

    /// The title, and what stands below it. Links that are drawn `elsewhere` count as hidden.
    pub fn lines(&self, elsewhere: usize) -> Vec<String> {
        let hidden = self.hidden_links + elsewhere;
        let more = (hidden > 0).then(|| format!("+{}", counted(hidden, "link")));
        let detail = Some(self.detail.clone()).filter(|detail| !detail.is_empty());
        [self.title.clone()]
            .into_iter()
            .chain(detail)
            .chain(self.contents.clone())
            .chain(more)
            .collect()
    }
}

impl Picture {
    /// Whether it has a link, drawn or hidden.
    pub fn is_wired(&self) -> bool {
        !self.edges.is_empty() || self.nodes.iter().any(|node| node.hidden_links > 0)
    }

    /// How many edges end at each node, on either side.
    pub fn degrees(&self) -> Vec<usize> {
        let mut degrees = vec![0; self.nodes.len()];
        for end in self.edges.iter().flat_map(|edge| [edge.from, edge.to]) {
            degrees[end.index()] += 1;
        }
        degrees
    }
}
