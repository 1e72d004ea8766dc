//! A compose file tells of packages, of connections and of the DAGs folder, and is parsed once for all three.

use std::sync::Arc;

use super::Workspace;
use crate::formats::{DataNode, SyntaxError, Text, yaml};

pub(super) type YamlDocuments = Result<Arc<[DataNode]>, SyntaxError>;

impl Workspace {
    /// The documents of `text(path)`. A file that cannot be read has none.
    pub fn yaml(&self, path: &str) -> YamlDocuments {
        let parse = || self.text(path).map_or(Ok(Vec::new()), |text| yaml::parse(&Text::file(text))).map(Arc::from);
        match self.file(path).filter(|_| path.contains("compose")) {
            Some(file) => YamlDocuments::clone(file.known.yaml.get_or_init(|| Box::new(parse()))),
            None => parse(),
        }
    }
}
