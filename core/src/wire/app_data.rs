//! What an order's app-data document asks of the protocol: partner fees, hooks and wrappers.

use alloy_primitives::{Address, Bytes};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::lenient::Maybe;
use crate::protocol::fee_schedule::PartnerFee;
use crate::text::excerpt;

const LONGEST_APP_CODE: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AppData {
    /// The name of the app through which the order was placed. Anyone may claim any name.
    pub(crate) app_code: Option<String>,
    pub(crate) partner_fees: Vec<PartnerFee>,
    /// Who is to get each of `partner_fees`, where that is an address.
    pub(crate) partner_recipients: Vec<Option<Address>>,
    pub(crate) hooks: Hooks,
    pub(crate) wrappers: Vec<Wrapper>,
}

/// A contract through which the settlement is to be called.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Wrapper {
    pub(crate) address: Address,
    #[serde(default)]
    pub(crate) data: Bytes,
    /// Whether the solver may do without it.
    #[serde(default)]
    pub(crate) is_omittable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct Hooks {
    /// Due before the order's first fill only.
    pub(crate) pre: Vec<Hook>,
    pub(crate) post: Vec<Hook>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hook {
    pub(crate) target: Address,
    pub(crate) call_data: Bytes,
    #[serde(deserialize_with = "decimal_string")]
    pub(crate) gas_limit: u64,
}

fn decimal_string<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    #[serde(default)]
    app_code: Maybe<String>,
    #[serde(borrow)]
    metadata: Option<Metadata<'a>>,
    /// Where the earliest documents kept their hooks.
    backend: Option<Backend>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(default)]
    hooks: Hooks,
    /// Read leniently, since the key was free for any use before there were wrappers.
    #[serde(default)]
    wrappers: Maybe<Vec<Maybe<Wrapper>>>,
    /// One entry or a list of them.
    #[serde(borrow)]
    partner_fee: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Backend {
    #[serde(default)]
    hooks: Hooks,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PartnerEntry {
    recipient: Box<RawValue>,
    bps: Option<u64>,
    volume_bps: Option<u64>,
    surplus_bps: Option<u64>,
    price_improvement_bps: Option<u64>,
    max_volume_bps: Option<u64>,
}

impl PartnerEntry {
    fn fee(&self) -> Option<PartnerFee> {
        Some(match (self.surplus_bps, self.price_improvement_bps, self.max_volume_bps) {
            (Some(bps), _, Some(max_volume_bps)) => PartnerFee::Surplus { bps, max_volume_bps },
            (_, Some(bps), Some(max_volume_bps)) => {
                PartnerFee::PriceImprovement { bps, max_volume_bps }
            }
            _ => PartnerFee::Volume { bps: self.volume_bps.or(self.bps)? },
        })
    }
}

impl AppData {
    /// `None` for a document that the orderbook could not read either. It then charges no partner
    /// fee and asks for no hook.
    pub(crate) fn parse(document: &str) -> Option<Self> {
        let Document { app_code, metadata, backend } = serde_json::from_str(document).ok()?;
        let app_code = app_code.0.map(|code| excerpt(&code, LONGEST_APP_CODE));
        let Some(Metadata { hooks, wrappers, partner_fee }) = metadata else {
            let hooks = backend.map(|backend| backend.hooks).unwrap_or_default();
            return Some(Self { app_code, hooks, ..Self::default() });
        };
        let entries: Vec<PartnerEntry> = match partner_fee.map(RawValue::get) {
            None => Vec::new(),
            Some(list) if list.starts_with('[') => serde_json::from_str(list).ok()?,
            Some(entry) => vec![serde_json::from_str(entry).ok()?],
        };
        let partner_fees = entries.iter().map(PartnerEntry::fee).collect::<Option<_>>()?;
        let wrappers = wrappers.0.into_iter().flatten().filter_map(|entry| entry.0).collect();
        let recipient = |entry: &PartnerEntry| serde_json::from_str(entry.recipient.get()).ok();
        let partner_recipients = entries.iter().map(recipient).collect();
        Some(Self { app_code, partner_fees, partner_recipients, hooks, wrappers })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn fees(partner_fee: Value) -> Option<Vec<PartnerFee>> {
        let document = json!({ "metadata": { "partnerFee": partner_fee } });
        AppData::parse(&document.to_string()).map(|data| data.partner_fees)
    }

    #[test]
    fn partner_fees_come_alone_or_in_a_list() {
        let to = Address::ZERO;
        assert_eq!(
            fees(json!({"bps": 5, "recipient": to})),
            Some(vec![PartnerFee::Volume { bps: 5 }])
        );
        let list = json!([
            {"volumeBps": 85, "recipient": to},
            {"surplusBps": 100, "maxVolumeBps": 20, "recipient": to},
            {"priceImprovementBps": 200, "maxVolumeBps": 30, "recipient": to},
        ]);
        let expected = vec![
            PartnerFee::Volume { bps: 85 },
            PartnerFee::Surplus { bps: 100, max_volume_bps: 20 },
            PartnerFee::PriceImprovement { bps: 200, max_volume_bps: 30 },
        ];
        assert_eq!(fees(list), Some(expected));
    }

    #[test]
    fn an_incomplete_partner_fee_spoils_the_document() {
        assert_eq!(fees(json!({"volumeBps": 85})), None);
        assert_eq!(fees(json!({"surplusBps": 85, "recipient": Address::ZERO})), None);
    }

    #[test]
    fn legacy_hooks_count_only_without_metadata() {
        let hooks =
            json!({"pre": [{"target": Address::ZERO, "callData": "0x12", "gasLimit": "80000"}]});
        let pre = |document: Value| AppData::parse(&document.to_string()).unwrap().hooks.pre;
        let hook = Hook { target: Address::ZERO, call_data: [0x12].into(), gas_limit: 80_000 };
        assert_eq!(pre(json!({"metadata": {"hooks": hooks}})), std::slice::from_ref(&hook));
        assert_eq!(pre(json!({"backend": {"hooks": hooks}})), [hook]);
        assert_eq!(pre(json!({"metadata": {}, "backend": {"hooks": hooks}})), []);
    }
}
