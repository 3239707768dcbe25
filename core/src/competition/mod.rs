//! The former paths of items that are now in `facts`.

pub(crate) use crate::facts::{policies, replay};
