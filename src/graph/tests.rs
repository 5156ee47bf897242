//! Any picture lays out whole, with nothing on top of anything else.

use proptest::prelude::*;

use super::layout::lay_out;
use super::picture::{Edge, EdgeKind, Group, Node, NodeId, NodeKind, Picture};
use super::placed::Frame;
use crate::tests::seeded;

fn picture(nodes: usize, links: &[(usize, usize, EdgeKind, usize)]) -> Picture {
    let node = |id: usize| Node::new(NodeKind::Entity, format!("n{}", "x".repeat(id % 9)), "Door");
    let edge = |&(from, to, kind, lines): &(usize, usize, EdgeKind, usize)| Edge {
        from: NodeId::from(from % nodes),
        to: NodeId::from(to % nodes),
        kind,
        label: vec!["OnOpened → Use".into(); lines],
        is_two_way: false,
        entity: None,
    };
    let (nodes, edges) = ((0..nodes).map(node).collect(), links.iter().map(edge).collect());
    Picture { nodes, edges, ..Picture::default() }
}

fn overlap(a: &Frame, b: &Frame) -> bool {
    (a.x - b.x).abs() + 0.01 < (a.width + b.width) / 2.0
        && (a.y - b.y).abs() + 0.01 < (a.height + b.height) / 2.0
}

fn assert_sound(picture: &Picture) {
    let layout = lay_out(picture);
    let (mut frames, mut nodes, mut edges) = (vec![], vec![], vec![]);
    for cluster in &layout.clusters {
        let labels = cluster.edges.iter().map(|edge| edge.label).filter(|label| label.width > 0.0);
        let own = cluster.nodes.iter().map(|node| node.frame).chain(labels);
        frames.extend(own.map(|f| Frame {
            x: f.x + cluster.corner.x,
            y: f.y + cluster.corner.y,
            ..f
        }));
        nodes
            .extend(cluster.nodes.iter().filter(|node| !node.is_ghost).map(|node| node.id.index()));
        edges.extend(cluster.edges.iter().map(|edge| edge.index));
    }
    for cluster in &layout.clusters {
        for (group, node) in
            cluster.groups.iter().flat_map(|it| cluster.nodes.iter().map(move |node| (it, node)))
        {
            let is_member = !node.is_ghost && picture.boxes_of(node.id).any(|id| id == group.id);
            assert_eq!(overlap(&group.frame, &node.frame), is_member);
        }
    }
    for (drawn, count) in [(&mut nodes, picture.nodes.len()), (&mut edges, picture.edges.len())] {
        drawn.sort_unstable();
        assert_eq!(*drawn, Vec::from_iter(0..count));
    }
    for (index, frame) in frames.iter().enumerate() {
        assert!(frame.left() >= 0.0 && frame.left() + frame.width <= layout.size.x);
        assert!(frame.top() >= 0.0 && frame.top() + frame.height <= layout.size.y);
        assert!(!frames[..index].iter().any(|other| overlap(frame, other)), "{frame:?}");
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn random_pictures_lay_out_soundly(
        nodes in 1..30_usize,
        links in prop::collection::vec(
            (0..99_usize, 0..99_usize, prop::sample::select(&EdgeKind::ALL[..]), 0..3_usize),
            0..30,
        ),
    ) {
        let mut picture = picture(nodes, &links);
        picture.tidy();
        assert_sound(&picture);

        let parents = [None, Some(0.into()), None];
        picture.groups = parents.map(|parent| Group { parent, ..Group::default() }).into();
        for (index, node) in picture.nodes.iter_mut().enumerate() {
            node.group = (index % 4 < 3).then_some((index % 4).into());
        }
        assert_sound(&picture);
    }
}

#[test]
fn a_long_chain_and_a_wide_star_are_cut_into_clusters() {
    let chain: Vec<_> = (0..99).map(|at| (at, at + 1, EdgeKind::Fire, 0)).collect();
    let star: Vec<_> = (1..130).map(|at| (0, at, EdgeKind::Fire, 1)).collect();
    for picture in [picture(100, &chain), picture(130, &star)] {
        assert!((2..=3).contains(&lay_out(&picture).clusters.len()));
        assert_sound(&picture);
    }
}
