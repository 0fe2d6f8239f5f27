//! The history in one file. A run shows that it is alive by holding a lock on a file of its own,
//! which the system releases however the process ends.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use rusqlite::types::{self, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::database::{Row, Value};
use super::{Clock, Database, Error, Rows, Statement, schema};
use crate::files;

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Sqlite {
    connection: Arc<Mutex<Connection>>,
    /// The folder of the runs' lock files; `None` in memory.
    runs: Option<PathBuf>,
    presence: Mutex<Option<(PathBuf, File)>>,
    clock: Clock,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Two names for one file must agree on who is alive.
        let path = match dunce::canonicalize(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Missing),
            path => path?,
        };
        let connection =
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        Ok(Self::over(connection, Some(sibling(&path, "-runs"))))
    }

    /// The file appears whole or not at all, so an empty one is always damage.
    pub fn open_or_create(path: &Path) -> Result<Self, Error> {
        if !path.try_exists()? {
            let runs = sibling(path, "-runs");
            fs::create_dir_all(&runs)?;
            let turn = File::create(runs.join("create"))?;
            turn.lock()?;
            if !path.try_exists()? {
                create(path)?;
            }
        }
        Self::open(path)
    }

    pub fn in_memory() -> Result<Self, Error> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(schema::CREATE)?;
        Ok(Self::over(connection, None))
    }

    /// [`Database::run`] on the calling thread.
    pub fn run_blocking(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, Error> {
        transact(&self.connection, statements)
    }

    fn over(connection: Connection, runs: Option<PathBuf>) -> Self {
        connection.set_prepared_statement_cache_capacity(64);
        Self {
            connection: Arc::new(connection.into()),
            runs,
            presence: None.into(),
            clock: Clock::reading(Timestamp::now()),
        }
    }
}

fn create(path: &Path) -> Result<(), Error> {
    let draft = sibling(path, "-new");
    // The log of a deleted history would be replayed into the new one.
    for stale in [&draft, &sibling(&draft, "-journal"), &sibling(path, "-wal"), &sibling(path, "-shm")] {
        fs::remove_file(stale)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    let connection = Connection::open(&draft)?;
    connection.execute_batch(&format!("BEGIN; {} COMMIT; PRAGMA journal_mode = WAL", schema::CREATE))?;
    connection.close().map_err(|(_, error)| error)?;
    Ok(fs::rename(draft, path)?)
}

fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[async_trait]
impl Database for Sqlite {
    async fn run(&self, statements: Vec<Statement>) -> Result<Vec<Rows>, Error> {
        let connection = self.connection.clone();
        let work = move || transact(&connection, statements);
        tokio::task::spawn_blocking(work).await.map_err(Error::unreachable)?
    }

    async fn announce(&self, owner: i64) -> Result<(), Error> {
        let Some(runs) = &self.runs else { return Ok(()) };
        fs::create_dir_all(runs)?;
        let path = runs.join(owner.to_string());
        let file = File::create(&path)?;
        file.lock()?;
        *self.presence.lock().unwrap_or_else(PoisonError::into_inner) = Some((path, file));
        Ok(())
    }

    async fn is_alive(&self, owner: i64) -> Result<bool, Error> {
        let Some(runs) = &self.runs else { return Ok(false) };
        let path = runs.join(owner.to_string());
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => file?,
        };
        match file.try_lock_shared() {
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error.into()),
            Ok(()) => {
                // Another run may be clearing it away too.
                let _ = fs::remove_file(path);
                Ok(false)
            }
        }
    }

    fn clock(&self) -> Clock {
        self.clock
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if let Ok(Some((path, _))) = self.presence.get_mut() {
            // Left behind, it is unlocked and so harmless.
            let _ = fs::remove_file(path);
        }
    }
}

fn transact(connection: &Mutex<Connection>, statements: Vec<Statement>) -> Result<Vec<Rows>, Error> {
    let mut connection = connection.lock().unwrap_or_else(PoisonError::into_inner);
    let writes = statements.iter().any(Statement::writes);
    let behavior = if writes { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
    let transaction = connection.transaction_with_behavior(behavior)?;
    let results = statements.into_iter().map(|it| query(&transaction, it)).collect::<Result<_, _>>()?;
    transaction.commit()?;
    Ok(results)
}

fn query(connection: &Connection, statement: Statement) -> rusqlite::Result<Rows> {
    // SQLite numbers `$n` by first appearance, and `?n` as written.
    let mut prepared = connection.prepare_cached(&statement.sql.replace('$', "?"))?;
    let columns = prepared.column_count();
    let values = statement.values.into_iter().map(|value| match value {
        Value::Text(text) => types::Value::from(text),
        Value::Integer(number) => number.into(),
    });
    let read = |row: &rusqlite::Row<'_>| {
        let column = |index| match row.get_ref(index)? {
            ValueRef::Integer(number) => Ok(Value::Integer(Some(number))),
            _ => row.get(index).map(Value::Text),
        };
        Ok(Row((0..columns).map(column).collect::<rusqlite::Result<Vec<_>>>()?.into_iter()))
    };
    prepared.query_map(rusqlite::params_from_iter(values), read)?.collect()
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::unreachable("el disco está lleno"),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::unreachable("no se puede abrir para escribir")
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                Self::unreachable("otro programa lo tiene bloqueado")
            }
            Some(ErrorCode::SystemIoFailure) => Self::unreachable("el disco falla o está lleno"),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged("SQLite no puede leerlo".into())
            }
            Some(ErrorCode::Unknown) | None => Self::Damaged(error.to_string()),
            Some(_) => Self::unreachable(error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::unreachable(files::explain(&error))
    }
}
