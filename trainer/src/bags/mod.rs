//! MI-ClusterRegress: a mixture over all the items, a regressor for each cluster's exemplars, and the choice
//! of one cluster.

mod pooling;
mod select;

pub(crate) use pooling::Pooling;
pub use select::Select;
pub(crate) use select::choose;
