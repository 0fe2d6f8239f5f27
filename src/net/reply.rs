//! A complete HTTP reply, and the headers that every API shares.

use std::time::Duration;

use bytes::Bytes;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use serde_json::Value;

/// A reset above this is a Unix time; below it, a number of seconds to wait.
const EPOCH_THRESHOLD: f64 = 1e9;
/// In memory, a value can take sixty times its bytes.
const MOST_VALUES: usize = 200_000;

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Bytes,
    headers: HeaderMap,
    received: Timestamp,
}

impl Reply {
    pub fn new(status: u16, headers: HeaderMap, body: Bytes) -> Self {
        Self { status, body, headers, received: Timestamp::now() }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the API says that there is no such thing. A proxy whose server is down says 404 too.
    pub fn is_not_found(&self) -> bool {
        matches!(self.status, 404 | 410) && self.json().is_object()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as JSON, or `Null` if it is anything else or has too many values.
    pub fn json(&self) -> Value {
        let is_huge = self.body.iter().filter(|byte| b",[{".contains(byte)).nth(MOST_VALUES).is_some();
        if is_huge { Value::Null } else { serde_json::from_slice(&self.body).unwrap_or_default() }
    }

    /// How long before this reply the server's clock read `time`. Taken against the server's own
    /// `Date`, it does not depend on this machine's clock being right.
    pub fn age(&self, time: Timestamp) -> SignedDuration {
        self.server_time().duration_since(time)
    }

    /// How long the server asks us to wait, from `Retry-After` or else any rate-limit reset.
    pub fn retry_after(&self) -> Option<Duration> {
        let ending = |suffix: &str| {
            let mut headers = self.headers.iter();
            headers.find(|(name, _)| name.as_str().ends_with(suffix))?.1.to_str().ok()
        };
        // A reset comes with every reply, and is a reason to wait only once the limit is hit.
        let reset = || ending("limit-reset-after").or(ending("limit-reset")).filter(|_| self.status == 429);
        let value = self.header("retry-after").or_else(reset)?.trim();
        let until = match value.parse::<f64>() {
            Ok(seconds) if seconds < EPOCH_THRESHOLD => return Duration::try_from_secs_f64(seconds).ok(),
            Ok(seconds) => Timestamp::from_second(seconds.ceil() as i64).ok()?,
            Err(_) => value.parse().ok().or_else(|| http_date(value))?,
        };
        Some((-self.age(until)).try_into().unwrap_or_default())
    }

    pub fn server_time(&self) -> Timestamp {
        self.header("date").and_then(http_date).unwrap_or(self.received)
    }
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, name: &'static str, value: &str) -> Option<f64> {
        let mut headers = HeaderMap::new();
        headers.insert("date", "Fri, 15 Jan 2027 08:00:00 GMT".parse().unwrap());
        headers.insert(name, value.parse().unwrap());
        Reply::new(status, headers, Bytes::new()).retry_after().map(|it| it.as_secs_f64())
    }

    #[test]
    fn every_spelling_of_a_wait_is_read_on_the_servers_clock() {
        assert_eq!(wait(503, "retry-after", "7"), Some(7.0));
        assert_eq!(wait(429, "retry-after", "Fri, 15 Jan 2027 08:01:00 GMT"), Some(60.0));
        assert_eq!(wait(429, "x-ratelimit-reset", "2027-01-15T08:05:00.000Z"), Some(300.0));
        assert_eq!(wait(429, "x-rate-limit-reset", "1800000009"), Some(9.0));
        assert_eq!(wait(429, "x-ratelimit-reset-after", "0.5"), Some(0.5));
        assert_eq!(wait(429, "ratelimit-reset", "1700000000"), Some(0.0));
        assert_eq!(wait(429, "retry-after", "-1"), None);
        assert_eq!(wait(500, "ratelimit-reset", "900"), None);
    }
}
