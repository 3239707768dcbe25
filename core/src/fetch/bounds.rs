//! A limit on the number of items in a JSON document.
//!
//! An item may take 2 bytes as text and 200 once it is parsed, so a limit on bytes alone does not
//! bound memory. The items are counted before anything is built from them.

/// The most elements of lists and members of objects in a document. Real ones of 64 MiB have fewer.
const MAX_ITEMS: usize = 3_000_000;
/// The most in any one list or object. The largest auctions have some 10,000 orders.
const MAX_ITEMS_IN_ONE: usize = 200_000;
/// No parser of ours builds anything from what lies deeper.
const DEEPEST: usize = 128;

/// A document with more items than are read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum TooManyItems {
    #[error("over the limit of 3,000,000 items of JSON")]
    InAll,
    #[error("over the limit of 200,000 items in one list")]
    InOne,
}

/// Refuses JSON with too many items. Whether it is JSON at all is left to its parser.
pub(crate) fn check(json: &[u8]) -> Result<(), TooManyItems> {
    check_with(json, MAX_ITEMS_IN_ONE)
}

/// The limit on the whole document alone, for a reader that keeps only a few bytes of each item.
/// It is nearly free for any real document.
pub(crate) fn check_total(json: &[u8]) -> Result<(), TooManyItems> {
    check_with(json, MAX_ITEMS)
}

fn check_with(json: &[u8], most_in_one: usize) -> Result<(), TooManyItems> {
    // Counting commas is many times faster than the pass below.
    if json.len() < most_in_one || memchr::memchr_iter(b',', json).count() < most_in_one {
        return Ok(());
    }
    // A list of n items has n - 1 commas, so each count starts at 1.
    let mut in_all = 1;
    let mut in_open = [1; DEEPEST];
    let mut depth: usize = 0;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => skip_string(&mut bytes),
            b'[' | b'{' => {
                depth += 1;
                in_open.get_mut(depth).into_iter().for_each(|items| *items = 1);
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => {
                in_all += 1;
                if in_all > MAX_ITEMS {
                    return Err(TooManyItems::InAll);
                }
                if let Some(items) = in_open.get_mut(depth) {
                    *items += 1;
                    if *items > most_in_one {
                        return Err(TooManyItems::InOne);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Moves past the quote that closes a string.
fn skip_string(bytes: &mut std::slice::Iter<'_, u8>) {
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => return,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(item: &str, length: usize) -> String {
        format!("[{}{item}]", format!("{item},").repeat(length - 1))
    }

    #[test]
    fn a_list_may_reach_its_limit_and_not_pass_it() {
        assert_eq!(check(list("{}", 200_000).as_bytes()), Ok(()));
        let longer = format!(r#"{{"id":1,"orders":{}}}"#, list("[1,2]", 200_001));
        assert_eq!(check(longer.as_bytes()), Err(TooManyItems::InOne));
        assert_eq!(check_total(longer.as_bytes()), Ok(()));
    }

    #[test]
    fn many_short_lists_count_together() {
        let nested = list(&list("0", 1000), 3001);
        assert_eq!(check(nested.as_bytes()), Err(TooManyItems::InAll));
        assert_eq!(check_total(nested.as_bytes()), Err(TooManyItems::InAll));
    }

    #[test]
    fn what_a_string_holds_is_no_item() {
        let text = format!(r#"["a\"{}", "b\\"]"#, ",".repeat(300_000));
        assert_eq!(check(text.as_bytes()), Ok(()));
        let after = format!(r#"["b\\",{}]"#, list("0", 200_001));
        assert_eq!(check(after.as_bytes()), Err(TooManyItems::InOne));
    }
}
