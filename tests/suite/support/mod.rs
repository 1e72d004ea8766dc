pub mod repo;
pub mod samples;
pub mod services;
pub mod terminal;
