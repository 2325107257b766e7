//! The listening socket and its threads.

use std::collections::HashMap;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, fs, io, process, thread};

use super::{place, session};
use crate::registry::lock;
use crate::{Registry, limits};

/// Serves a registry until it drops.
#[must_use = "serving ends when this guard drops"]
pub struct Server {
    path: PathBuf,
    pid: u32,
    shared: Arc<Shared>,
}

struct Shared {
    listener: UnixListener,
    /// The open connections, by number. `None` once the server has stopped.
    clients: Mutex<Option<HashMap<u64, UnixStream>>>,
}

impl Registry {
    /// Lets the same user's `cvar --pid` read, write and watch this registry, until the guard drops.
    /// It listens on a Unix socket in a private directory, and on no network port. Linux only.
    ///
    /// ```no_run
    /// let registry = cvarkit::Registry::from_env();
    /// let _server = registry.serve()?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the directory is not private, or this process serves a registry already.
    pub fn serve(&self) -> io::Result<Server> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _starting = lock(&ONE_AT_A_TIME);
        let pid = process::id();
        let path = place::socket(&place::directory()?, pid);
        if UnixStream::connect(&path).is_ok() {
            return Err(io::Error::new(
                io::ErrorKind::AddrInUse,
                "this process serves a registry already",
            ));
        }
        // Tools clear away a socket that refuses them, so it gets its name only once it listens.
        let unfinished = path.with_extension("new");
        let _ = fs::remove_file(&unfinished);
        let listener = UnixListener::bind(&unfinished)?;
        fs::rename(&unfinished, &path)?;

        let server = Server {
            path,
            pid,
            shared: Arc::new(Shared { listener, clients: Mutex::new(Some(HashMap::new())) }),
        };
        let (shared, registry) = (server.shared.clone(), self.clone());
        thread::Builder::new()
            .name("cvarkit-serve".into())
            .spawn(move || shared.accept_all(&registry))?;
        Ok(server)
    }
}

impl Shared {
    fn accept_all(self: Arc<Self>, registry: &Registry) {
        for (number, stream) in (0..).zip(self.listener.incoming()) {
            if lock(&self.clients).is_none() {
                return;
            }
            match stream {
                Ok(stream) => {
                    if let Err(error) = self.admit(number, &stream, registry) {
                        tracing::warn!(target: "cvarkit", %error, "a client was turned away");
                        session::refuse(&stream, &[error.to_string()]);
                    }
                }
                // Out of descriptors, most likely. Spinning would take a core from the program.
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    }

    fn admit(
        self: &Arc<Self>,
        number: u64,
        stream: &UnixStream,
        registry: &Registry,
    ) -> io::Result<()> {
        stream.set_write_timeout(Some(limits::SOCKET_IDLE))?;
        let peer = place::trusted_peer(stream)?;
        let mut clients = lock(&self.clients);
        let Some(clients) =
            clients.as_mut().filter(|clients| clients.len() < limits::SOCKET_CLIENTS)
        else {
            return Err(io::Error::other(format!(
                "the limit of {} clients is reached",
                limits::SOCKET_CLIENTS
            )));
        };
        let (for_thread, for_shutdown) = (stream.try_clone()?, stream.try_clone()?);
        let (shared, registry) = (self.clone(), registry.clone());
        thread::Builder::new().name("cvarkit-client".into()).spawn(move || {
            // A validator of the program's may panic, and the place must come free then too.
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                session::converse(for_thread, &registry, &peer)
            }));
            lock(&shared.clients).as_mut().and_then(|clients| clients.remove(&number));
        })?;
        clients.insert(number, for_shutdown);
        Ok(())
    }
}

impl Server {
    /// The socket's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A forked child has a copy of the socket, but neither owns it nor has its threads.
    pub(crate) fn is_of_this_process(&self) -> bool {
        process::id() == self.pid
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !self.is_of_this_process() {
            return;
        }
        // Each of these fails only if its work is done already.
        let _ = fs::remove_file(&self.path);
        for client in lock(&self.shared.clients).take().into_iter().flat_map(HashMap::into_values) {
            let _ = client.shutdown(Shutdown::Both);
        }
        let _ = rustix::net::shutdown(&self.shared.listener, rustix::net::Shutdown::Both);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("path", &self.path).finish_non_exhaustive()
    }
}
