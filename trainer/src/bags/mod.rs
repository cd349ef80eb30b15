//! MI-ClusterRegress: a mixture over all the items, a regressor for each cluster's exemplars, and the choice
//! of one cluster.

mod charges;
mod choose;
mod clustering;
mod items;
mod pooling;
mod regressor;
mod screen;
mod select;

pub(crate) use choose::choose;
pub(crate) use pooling::Pooling;
pub use select::Select;
