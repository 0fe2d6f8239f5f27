//! Writing files whole or not at all, and saying in Spanish why the disk refused.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces `path` with `contents` atomically and durably, keeping its permissions.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let file = builder.tempfile_in(folder_of(path)?)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    persist(file, path, contents)
}

/// Like [`write`], for a file that only its owner may read. On Windows it takes its folder's ACL.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    persist(NamedTempFile::new_in(folder_of(path)?)?, path, contents)
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    Ok(folder)
}

fn persist(mut file: NamedTempFile, path: &Path, contents: &[u8]) -> io::Result<()> {
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// The cause of an I/O error, as the end of a Spanish sentence.
pub fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "no existe",
        ErrorKind::PermissionDenied => "no hay permiso",
        ErrorKind::AlreadyExists => "ya existe",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "el disco está lleno",
        ErrorKind::FileTooLarge => "el archivo sería demasiado grande para el disco",
        ErrorKind::ReadOnlyFilesystem => "el disco es de solo lectura",
        ErrorKind::IsADirectory => "es una carpeta",
        ErrorKind::NotADirectory => "parte de la ruta no es una carpeta",
        ErrorKind::ConnectionRefused => "conexión rechazada",
        ErrorKind::ConnectionReset | ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof => "se cortó la conexión",
        ErrorKind::TimedOut => "se agotó el tiempo de espera",
        _ => return error.to_string(),
    }
    .to_owned()
}
