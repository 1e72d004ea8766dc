//! The ports that compose files publish, which tell a port that is not ClickHouse's default.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::variables::{EnvFiles, Resolver};
use crate::formats::DataNode;
use crate::workspace::{Workspace, file_name, folder_of, folders_above};

pub(super) fn is_compose_file(path: &str) -> bool {
    let name = file_name(path);
    name.contains("compose") && (name.contains(".yml") || name.contains(".yaml"))
}

#[derive(Clone)]
pub(super) struct Service {
    /// What other containers call it.
    names: Vec<String>,
    /// The port on the host, then the port in the container.
    ports: Vec<(u16, u16)>,
}

impl Service {
    pub fn is_called(&self, host: &str) -> bool {
        self.names.iter().any(|name| name == host)
    }

    pub fn published(&self, inner: u16) -> Option<u16> {
        self.ports.iter().find(|ports| ports.1 == inner).map(|ports| ports.0)
    }

    pub fn inner(&self, published: u16) -> Option<u16> {
        self.ports.iter().find(|ports| ports.0 == published).map(|ports| ports.1)
    }
}

pub(super) struct ComposeFiles<'a> {
    workspace: &'a Workspace,
    paths: Vec<&'a str>,
    services: RefCell<FxHashMap<&'a str, Rc<[Service]>>>,
}

impl<'a> ComposeFiles<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        let paths = workspace.files().iter().map(String::as_str).filter(|path| is_compose_file(path)).collect();
        Self { workspace, paths, services: RefCell::default() }
    }

    /// The services of the compose files in the nearest folder, from that of `path` upwards, that has any below it.
    pub fn services_near(&self, path: &str, env_files: &EnvFiles) -> Vec<Service> {
        let below = |folder: &str| -> Vec<&'a str> {
            self.paths.iter().copied().filter(|file| folders_above(file).any(|above| above == folder)).collect()
        };
        let mut files = folders_above(path).map(below).find(|files| !files.is_empty()).unwrap_or_default();
        files.sort_by_key(|file| (*file != path, folder_of(file) != folder_of(path)));
        let mut cache = self.services.borrow_mut();
        files
            .into_iter()
            .flat_map(|file| cache.entry(file).or_insert_with(|| self.read(file, env_files)).to_vec())
            .collect()
    }

    fn read(&self, path: &str, env_files: &EnvFiles) -> Rc<[Service]> {
        let text = self.workspace.text(path).ok().filter(|text| text.contains("8123") || text.contains("8443"));
        let documents = text.and_then(|_| self.workspace.yaml(path).ok()).unwrap_or_default();
        let mut resolver = Resolver::new(env_files, path, &[]);
        let services = documents.iter().filter_map(|document| document.get("services")).flat_map(DataNode::entries);
        let service = |entry: &crate::formats::MappingEntry| {
            let aliases = ["container_name", "hostname"].into_iter().filter_map(|key| entry.value.text_of(key));
            let ports = entry.value.get("ports").map(DataNode::items).unwrap_or_default();
            Service {
                names: aliases.chain([&entry.key]).map(|name| name.to_string()).collect(),
                ports: ports.iter().filter_map(|port| mapping(port, &mut resolver)).collect(),
            }
        };
        services.map(service).collect()
    }
}

fn mapping(port: &DataNode, resolver: &mut Resolver) -> Option<(u16, u16)> {
    let short = match port.scalar() {
        Some(short) => short.to_string(),
        None => format!("{}:{}", &**port.text_of("published")?, &**port.text_of("target")?),
    };
    let short = resolver.expand(&short, 0);
    let mut parts = short.trim_end_matches("/tcp").rsplit(':').map(str::parse);
    let inner = parts.next()?.ok()?;
    Some((parts.next()?.ok()?, inner))
}
