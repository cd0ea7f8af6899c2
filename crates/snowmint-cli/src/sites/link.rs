//! A link as people paste it, which is often not a valid URL: without a scheme, or wrapped in punctuation.

pub struct Link<'a> {
    pub host: &'a str,
    /// The segments that are not empty.
    pub path: Vec<&'a str>,
    query: &'a str,
    /// All that follows the host.
    rest: &'a str,
}

impl<'a> Link<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        // Markdown's [title](link), the <link> of mail and chat, and the full stop of a sentence.
        let text = text.rsplit_once(']').and_then(|(_, link)| link.strip_prefix('(')).unwrap_or(text);
        let text = text.trim_start_matches(['<', '(']).trim_end_matches(['>', ')', '.']);
        let (has_scheme, rest) =
            match text.trim_start_matches(|c: char| c.is_ascii_alphabetic()).strip_prefix("://") {
                Some(rest) => (true, rest),
                None => (false, text),
            };
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let is_domain = host.contains('.')
            && host.ends_with(char::is_alphabetic)
            && host.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-'));
        // With a space it may be several links, and reading one would lose the others.
        if !(has_scheme || is_domain && rest.starts_with('/')) || text.contains(char::is_whitespace) {
            return None;
        }
        // Twitter once kept the path in the fragment.
        let own = rest.strip_prefix("/#!").unwrap_or(rest).split('#').next()?;
        let (path, query) = own.split_once('?').unwrap_or((own, ""));
        Some(Self {
            host,
            path: path.split('/').filter(|segment| !segment.is_empty()).collect(),
            query,
            rest,
        })
    }

    /// The link that this one holds in its path, as an archive's copy of a page does.
    pub fn inner(&self) -> Option<&'a str> {
        if self.is_on("archive.org") && self.path.first() == Some(&"web") {
            // /web/TIME/LINK, where the link may lack its scheme.
            return Some(self.rest.splitn(4, '/').nth(3).unwrap_or_default());
        }
        let (before, _) = self.rest.split('?').next()?.split_once("://")?;
        Some(&self.rest[before.rfind('/')? + 1..])
    }

    pub fn is_on(&self, domain: &str) -> bool {
        let split = self.host.len().checked_sub(domain.len()).and_then(|at| self.host.split_at_checked(at));
        split.is_some_and(|(sub, own)| {
            own.eq_ignore_ascii_case(domain) && (sub.is_empty() || sub.ends_with('.'))
        })
    }

    /// The segments that follow one of these words.
    pub fn after(&self, words: &[&str]) -> impl Iterator<Item = &'a str> {
        let is_word = |segment: &str| words.iter().any(|word| word.eq_ignore_ascii_case(segment));
        self.path.windows(2).filter(move |pair| is_word(pair[0])).map(|pair| pair[1])
    }

    /// The value of the first of these parameters that the link has, and that is not empty.
    pub fn parameter(&self, names: &[&str]) -> Option<&'a str> {
        let pairs = || self.query.split('&').filter_map(|pair| pair.split_once('='));
        names
            .iter()
            .find_map(|name| pairs().find(|(own, value)| own == name && !value.is_empty()))
            .map(|(_, value)| value)
    }
}
