//! The graph algorithm behind a plan: which tables draw rows, and which rows every other keeps.
//!
//! Each sampled table has *base* terms, by which it was first reached from a root, and these form
//! no cycle. Then every join is a *need*: the rows of one sample need their matches in another.
//! A need that the base terms do not already meet becomes an *extra* term. Where extras make a
//! table depend on its own followers, those follow a *draft* of it, which has base terms only.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::MatchKind;
use crate::project::TableId;

/// A table and one of its keys. Equal keys have equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct End {
    pub table: TableId,
    pub key: usize,
}

/// A join, seen from the table at `near`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub join: usize,
    pub near: End,
    pub far: End,
    /// Rows here need their matches there.
    pub needs: bool,
    /// The far table has at most one row for each key.
    pub to_parent: bool,
    /// The far table's rows are children of these, and come along when these are drawn.
    pub to_child: bool,
    /// Both tables repeat the key, so neither has a parent in the other.
    pub is_lookup: bool,
    /// How the far table may follow this one, if nothing else has claimed it.
    pub leads: Lead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lead {
    No,
    /// It keeps what these rows refer to.
    AsParent,
    /// It holds no events, only more about these rows, and a query goes on from here into it.
    AsChild,
    AsPeer,
    /// As a peer, but only if this table is a root or one of its descendants.
    AsPeerOfDrawn,
}

/// Keeps the rows whose `own` key matches a row at `other`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub join: usize,
    pub own: End,
    pub other: End,
    pub kind: MatchKind,
    is_lookup: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shape {
    /// The root that it was reached from. `None` for a whole table.
    pub root: Option<TableId>,
    pub draws: bool,
    /// It is a root, or takes the place of one for its own children.
    pub pulls: bool,
    pub base: Vec<Term>,
    pub extras: Vec<Term>,
    pub drafted: bool,
    /// The many-to-many joins that close a cycle. Only its draft's rows fetch their matches by
    /// these, just as a row that is kept as a parent does not fetch its children.
    relaxed: Vec<usize>,
    /// Some sample finds its parents among the base rows here, so no date may bound them.
    pub unbounded: bool,
}

/// Pairs of tables, of which the first cannot be built before the second.
pub(crate) type Dependencies = Vec<(TableId, TableId)>;

pub(crate) struct Graph<'a> {
    /// Without self-references.
    pub links: &'a TiSlice<TableId, Vec<Link>>,
    pub whole: &'a TiSlice<TableId, bool>,
    pub refers_to_itself: &'a TiSlice<TableId, bool>,
    pub eventful: &'a TiSlice<TableId, bool>,
}

impl Graph<'_> {
    /// Makes roots of `forced`, then of each of `candidates` that no earlier root has reached.
    pub(crate) fn grow(&self, forced: &[TableId], candidates: &[TableId]) -> TiVec<TableId, Shape> {
        let mut shapes = ti_vec![Shape::default(); self.links.len()];
        let groups = [forced].into_iter().chain(candidates.chunks(1));
        for roots in groups {
            if roots.iter().all(|&root| self.is_free(&shapes, root)) {
                for &root in roots {
                    shapes[root] = Shape {
                        root: Some(root),
                        draws: true,
                        pulls: true,
                        ..Shape::default()
                    };
                }
                let reached = self.pull_children(&mut shapes, roots);
                self.spread(&mut shapes, reached);
            }
        }
        shapes
    }

    /// Lets `table`, which no root has reached, follow its sampled parents. False if it has none.
    pub(crate) fn attach(&self, shapes: &mut TiSlice<TableId, Shape>, table: TableId) -> bool {
        let Some(link) = self.links[table]
            .iter()
            .find(|link| shapes[link.far.table].root.is_some())
        else {
            return false;
        };
        let term = Term {
            join: link.join,
            own: link.near,
            other: link.far,
            kind: MatchKind::Peer,
            is_lookup: link.is_lookup,
        };
        shapes[table] = Shape {
            root: shapes[link.far.table].root,
            base: vec![term],
            ..Shape::default()
        };
        self.spread(shapes, vec![table]);
        true
    }

    fn is_free(&self, shapes: &TiSlice<TableId, Shape>, table: TableId) -> bool {
        !self.whole[table] && shapes[table].root.is_none()
    }

    /// Makes every free descendant of `tops` follow each of its parents among them. Returns them all.
    fn pull_children(
        &self,
        shapes: &mut TiSlice<TableId, Shape>,
        tops: &[TableId],
    ) -> Vec<TableId> {
        let mut reached = tops.to_vec();
        let mut pulled = rustc_hash::FxHashSet::default();
        let mut next = 0;
        while let Some(&parent) = reached.get(next) {
            next += 1;
            for link in self.links[parent].iter().filter(|link| link.to_child) {
                let child = link.far.table;
                if self.is_free(shapes, child) {
                    shapes[child] = Shape {
                        root: shapes[parent].root,
                        pulls: true,
                        ..Shape::default()
                    };
                    pulled.insert(child);
                    reached.push(child);
                }
                if pulled.contains(&child) {
                    shapes[child].base.push(link.term(MatchKind::Child));
                }
            }
        }
        reached
    }

    /// Makes followers of the parents and peers of `reached`, and of theirs in turn. A shared
    /// parent does not pull in its other event tables.
    fn spread(&self, shapes: &mut TiSlice<TableId, Shape>, reached: Vec<TableId>) {
        let mut queue = VecDeque::from(reached);
        // Known parents come first, so that no table follows as a peer what it can follow as a parent.
        let (mut parents, mut others) = (VecDeque::new(), VecDeque::new());
        loop {
            while let Some(table) = queue.pop_front() {
                for link in &self.links[table] {
                    match link.leads {
                        Lead::AsParent if link.to_parent => {
                            parents.push_back((link, MatchKind::Parent))
                        }
                        Lead::AsParent => others.push_back((link, MatchKind::Parent)),
                        Lead::AsChild => others.push_back((link, MatchKind::Child)),
                        Lead::AsPeer => others.push_back((link, MatchKind::Peer)),
                        Lead::AsPeerOfDrawn if shapes[table].pulls => {
                            others.push_back((link, MatchKind::Peer))
                        }
                        Lead::AsPeerOfDrawn | Lead::No => {}
                    }
                }
            }
            let Some((link, kind)) = parents.pop_front().or_else(|| others.pop_front()) else {
                return;
            };
            let table = link.far.table;
            if self.is_free(shapes, table) {
                let pulls = !link.to_parent && self.eventful[table];
                shapes[table] = Shape {
                    root: shapes[link.near.table].root,
                    pulls,
                    base: vec![link.term(kind)],
                    ..Shape::default()
                };
                queue.extend(if pulls {
                    self.pull_children(shapes, &[table])
                } else {
                    vec![table]
                });
            }
        }
    }

    /// Adds the extras and drafts that leave no need unmet. If no order of builds can do that,
    /// returns what each table depends on, for the caller to break the cycles in.
    pub(crate) fn close(&self, shapes: &mut TiSlice<TableId, Shape>) -> Result<(), Dependencies> {
        loop {
            self.add_extras(shapes);
            let builds = self.builds(shapes);
            let group = cycle_groups(
                2 * shapes.len(),
                builds.iter().map(|build| (build.from, build.on)),
            );
            let cyclic: Vec<_> = builds
                .iter()
                .filter(|build| group[build.from] == group[build.on])
                .collect();
            if cyclic.is_empty() {
                return Ok(());
            }
            let mut changed = false;
            for build in cyclic.iter().filter(|build| build.draft_would_do) {
                changed |=
                    !std::mem::replace(&mut shapes[TableId::from(build.on / 2)].drafted, true);
            }
            if changed {
                continue;
            }
            for (table, join) in cyclic
                .iter()
                .filter_map(|build| Some((TableId::from(build.on / 2), build.lookup?)))
            {
                shapes[table].drafted = true;
                shapes[table].relaxed.push(join);
                changed = true;
            }
            if !changed {
                return Err(cyclic
                    .iter()
                    .map(|build| (TableId::from(build.from / 2), TableId::from(build.on / 2)))
                    .collect());
            }
        }
    }

    fn add_extras(&self, shapes: &mut TiSlice<TableId, Shape>) {
        for shape in shapes.iter_mut() {
            shape.extras.clear();
            shape.unbounded = false;
        }
        let mut open: TiVec<TableId, Vec<&Link>> = self
            .links
            .iter()
            .map(|links| {
                links
                    .iter()
                    .filter(|link| link.needs && !self.whole[link.far.table])
                    .collect()
            })
            .collect();
        let mut queue: VecDeque<_> = shapes.keys().collect();
        let mut queued: TiVec<TableId, _> = ti_vec![true; shapes.len()];
        while let Some(table) = queue.pop_front() {
            queued[table] = false;
            open[table].retain(|link| {
                let (is_met, far) = (self.is_met(shapes, link), link.far.table);
                if !is_met {
                    shapes[far].extras.push(link.term(MatchKind::Parent));
                    if !std::mem::replace(&mut queued[far], true) {
                        queue.push_back(far);
                    }
                }
                is_met
            });
        }
        for link in open.into_iter().flatten().filter(|link| link.to_parent) {
            let follows_it = shapes[link.near.table]
                .base
                .iter()
                .any(|term| term.join == link.join);
            shapes[link.far.table].unbounded |= !follows_it;
        }
    }

    /// Whether every row at the near end finds a match at the far end without a further term.
    fn is_met(&self, shapes: &TiSlice<TableId, Shape>, link: &Link) -> bool {
        let (near, far) = (&shapes[link.near.table], &shapes[link.far.table]);
        let is_closed = !self.whole[link.near.table] && !self.refers_to_itself[link.near.table];
        let far_follows = |other: End| {
            far.base
                .iter()
                .filter(move |term| term.own == link.far && term.other == other)
        };
        // These rows were chosen by this very key, from the far table or from one that it follows too.
        let is_covered = |term: &Term| {
            let keeps_as_much =
                |theirs: &Term| term.reads_draft(shapes) || !theirs.reads_draft(shapes);
            term.own == link.near
                && (term.other == link.far || far_follows(term.other).any(keeps_as_much))
        };
        let extras_are_covered = || is_closed && near.extras.iter().all(is_covered);
        far_follows(link.near)
            .any(|term| term.kind == MatchKind::Parent || !near.drafted || extras_are_covered())
            || (!near.draws && extras_are_covered() && near.base.iter().all(is_covered))
    }

    /// Which model must be built before which. Table `t` has its final model at `2t`, and its
    /// draft at `2t + 1`.
    fn builds(&self, shapes: &TiSlice<TableId, Shape>) -> Vec<Build> {
        let mut builds = Vec::new();
        for (table, shape) in shapes.iter_enumerated() {
            for term in shape
                .base
                .iter()
                .chain(&shape.extras)
                .filter(|term| !self.whole[term.other.table])
            {
                let reads_draft = term.reads_draft(shapes);
                builds.push(Build {
                    from: 2 * usize::from(table),
                    on: 2 * usize::from(term.other.table) + usize::from(reads_draft),
                    draft_would_do: term.kind != MatchKind::Parent,
                    lookup: (term.is_lookup && !reads_draft).then_some(term.join),
                });
            }
            builds.extend(
                shape
                    .base
                    .iter()
                    .filter(|_| shape.drafted)
                    .map(|term| Build {
                        from: 2 * usize::from(table) + 1,
                        on: 2 * usize::from(term.other.table)
                            + usize::from(shapes[term.other.table].drafted),
                        draft_would_do: true,
                        lookup: None,
                    }),
            );
        }
        builds
    }
}

impl Term {
    /// Whether the final model reads the other table's draft for this term.
    pub(crate) fn reads_draft(&self, shapes: &TiSlice<TableId, Shape>) -> bool {
        let other = &shapes[self.other.table];
        other.drafted && (self.kind != MatchKind::Parent || other.relaxed.contains(&self.join))
    }
}

impl Link {
    /// The term by which the far table follows the near one.
    fn term(&self, kind: MatchKind) -> Term {
        Term {
            join: self.join,
            own: self.far,
            other: self.near,
            kind,
            is_lookup: self.is_lookup,
        }
    }
}

struct Build {
    from: usize,
    on: usize,
    draft_would_do: bool,
    /// The many-to-many join that it is for.
    lookup: Option<usize>,
}

/// For each node, a number that it shares with exactly the nodes on a cycle with it.
pub(crate) fn cycle_groups(
    nodes: usize,
    edges: impl Iterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let graph = DiGraph::<(), (), usize>::from_edges(
        edges.map(|(from, to)| (NodeIndex::new(from), NodeIndex::new(to))),
    );
    let mut groups: Vec<_> = (nodes..2 * nodes).collect();
    for (group, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        for member in members {
            groups[member.index()] = group;
        }
    }
    groups
}
