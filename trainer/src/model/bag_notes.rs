//! What a model of bags records of its mixture.

use serde::{Deserialize, Serialize};

use crate::Select;
use crate::mixture::Covariance;

/// The choices of training that are about bags.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BagNotes {
    /// The shape of the clusters.
    pub covariance: Covariance,
    /// How the relevant cluster was picked.
    pub select: Select,
    /// The relevant cluster, counting from 1.
    pub cluster: usize,
    /// How many of the relevant items' share and count are inputs beside the exemplar.
    pub rates: usize,
    /// By falling share.
    pub clusters: Vec<ClusterNotes>,
}

/// One cluster of a mixture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterNotes {
    /// In the user's units.
    pub centre: Vec<f32>,
    /// Of all the items.
    pub share: f32,
    /// The validation error of a regressor on its exemplars, in standard deviations of the outputs.
    pub error: f32,
}
