//! Mail addresses as people paste them.

use url::Host;

use crate::text::INVISIBLE;

/// RFC 5321's limits, in bytes.
const LONGEST_LOCAL_PART: usize = 64;
const LONGEST_ADDRESS: usize = 254;

/// `Estudio <hola@example.com>`, or an address alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sender {
    pub name: Option<String>,
    pub address: String,
}

impl Sender {
    pub fn parse(written: &str) -> Option<Self> {
        let written = written.replace(INVISIBLE, "");
        let written = written.trim().trim_end_matches([',', ';']).trim_end();
        let (name, address) = written.strip_suffix('>').and_then(|it| it.rsplit_once('<')).unwrap_or(("", written));
        let name = name.trim().trim_matches(['"', '\'']).trim();
        let address = bare(address.trim())?;
        // Another address in the name is a second recipient, who would be lost in silence.
        let hides_address = name.contains('@') && !name.eq_ignore_ascii_case(&address);
        let name = Some(name.to_owned()).filter(|name| !name.is_empty());
        (!hides_address && !written.contains(['\r', '\n'])).then_some(Self { name, address })
    }
}

/// The one address in `written`, with its domain in lower-case ASCII.
pub fn parse_address(written: &str) -> Option<String> {
    Sender::parse(written).map(|it| it.address)
}

fn bare(address: &str) -> Option<String> {
    let prefix = address.get(.."mailto:".len()).filter(|it| it.eq_ignore_ascii_case("mailto:"));
    // A spreadsheet marks a cell as text with an apostrophe, which some exports keep.
    let address = address[prefix.map_or(0, str::len)..].trim_start().trim_start_matches('\'');
    let (local, domain) = address.split_once('@').filter(|_| address.len() <= 4 * LONGEST_ADDRESS)?;
    let is_atom = |atom: &str| {
        !atom.is_empty() && atom.chars().all(|it| it.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(it))
    };
    if local.len() > LONGEST_LOCAL_PART || !local.split('.').all(is_atom) || domain.contains('%') {
        return None;
    }
    let Ok(Host::Domain(domain)) = Host::parse(domain) else { return None };
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
    };
    let is_domain = domain.split('.').all(is_label) && domain.rsplit_once('.').is_some_and(|(_, top)| top.len() > 1);
    Some(format!("{local}@{domain}")).filter(|address| is_domain && address.len() <= LONGEST_ADDRESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_forms_read_as_the_bare_address() {
        for written in [
            "Ana@Example.COM",
            " Ana@example.com\u{a0}",
            "\u{200b}Ana@example.com;",
            "MAILTO:Ana@example.com",
            "\"Pérez, Ana\" <Ana@example.com>",
            "'ana@example.com' < Ana@example.com >",
        ] {
            assert_eq!(parse_address(written).as_deref(), Some("Ana@example.com"), "{written}");
        }
        assert_eq!(parse_address("o'neil+a@españa.example").as_deref(), Some("o'neil+a@xn--espaa-rta.example"));
    }

    #[test]
    fn what_is_not_exactly_one_address_is_refused() {
        let long = format!("{}@example.com", "a".repeat(65));
        for written in [
            "ana",
            "ana@example",
            "ana@example,com",
            "ana@example.com.",
            "ana pérez@example.com",
            "ana..p@example.com",
            "ana@@example.com",
            "ana@127.0.0.1",
            "ana@example.com, luis@example.com",
            "ana@example.com, Luis <luis@example.com>",
            "Ana\r\nBcc: x <ana@example.com>",
            &long,
        ] {
            assert_eq!(parse_address(written), None, "{written}");
        }
    }
}
