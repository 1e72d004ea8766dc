//! Searches of the whole repository. `Repository` runs each once, when a rule first asks for its result.

pub mod mocks;
pub mod tables;
pub mod task_inspector;
pub mod unseen_importers;
pub mod xcom_pulls;
