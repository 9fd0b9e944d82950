//! What the dependencies between a run's nodes say: the critical path, and what each source feeds.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::artifacts::Node;
use super::usage::Total;

pub(crate) struct Dag<'a> {
    nodes: &'a [Node],
    /// Parents before children. dbt refuses to run a cycle, so none is expected; one would be left out.
    order: Vec<usize>,
}

impl<'a> Dag<'a> {
    pub(crate) fn new(nodes: &'a [Node]) -> Self {
        let mut children = vec![Vec::new(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            node.parents
                .iter()
                .for_each(|&parent| children[parent].push(index));
        }
        let mut waiting: Vec<_> = nodes.iter().map(|node| node.parents.len()).collect();
        let mut ready: Vec<_> = (0..nodes.len())
            .filter(|&index| waiting[index] == 0)
            .collect();
        let mut order = Vec::with_capacity(nodes.len());
        while let Some(index) = ready.pop() {
            order.push(index);
            for &child in &children[index] {
                waiting[child] -= 1;
                if waiting[child] == 0 {
                    ready.push(child);
                }
            }
        }
        Self { nodes, order }
    }

    /// The chain of dependent steps that took longest, first step first. No number of threads beats it.
    pub(crate) fn critical_path(&self) -> Vec<&'a Node> {
        let mut finish = vec![0.0; self.nodes.len()];
        let latest = |among: &[usize], finish: &[f64]| {
            among
                .iter()
                .copied()
                .max_by(|&a, &b| finish[a].total_cmp(&finish[b]).then(b.cmp(&a)))
        };
        for &index in &self.order {
            let node = &self.nodes[index];
            finish[index] = node.usage().seconds
                + latest(&node.parents, &finish).map_or(0.0, |parent| finish[parent]);
        }
        let last = latest(&self.order, &finish);
        let backwards =
            std::iter::successors(last, |&index| latest(&self.nodes[index].parents, &finish));
        let mut path: Vec<_> = backwards
            .map(|index| &self.nodes[index])
            .filter(|n| n.usage().seconds > 0.0)
            .collect();
        path.reverse();
        path
    }

    /// Each source with the models that ran downstream of it. A model counts in full for every source upstream of it.
    pub(crate) fn downstream_of_sources(&self) -> Vec<(&'a Node, Total)> {
        let sources: Vec<_> = (0..self.nodes.len())
            .filter(|&index| self.nodes[index].is_source())
            .collect();
        let fed: Vec<_> = sources
            .par_chunks(u64::BITS as usize)
            .flat_map(|batch| self.downstream_of(batch))
            .collect();
        sources
            .into_iter()
            .map(|index| &self.nodes[index])
            .zip(fed)
            .collect()
    }

    /// Follows up to 64 sources in one pass, each as one bit.
    fn downstream_of(&self, sources: &[usize]) -> Vec<Total> {
        let mut upstream = vec![0u64; self.nodes.len()];
        sources
            .iter()
            .enumerate()
            .for_each(|(bit, &source)| upstream[source] = 1 << bit);
        let mut by_upstream = IndexMap::<u64, Total, FxBuildHasher>::default();
        for &index in &self.order {
            let node = &self.nodes[index];
            let bits = node
                .parents
                .iter()
                .fold(upstream[index], |bits, &parent| bits | upstream[parent]);
            upstream[index] = bits;
            if bits != 0 && node.outcome.is_some() && node.is_model() {
                *by_upstream.entry(bits).or_default() += Total::one(node.usage());
            }
        }
        let mut totals = vec![Total::default(); sources.len()];
        for (bits, fed) in &by_upstream {
            totals
                .iter_mut()
                .enumerate()
                .filter(|(bit, _)| bits >> bit & 1 == 1)
                .for_each(|(_, total)| *total += *fed);
        }
        totals
    }
}
