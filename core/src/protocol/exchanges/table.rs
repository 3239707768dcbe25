//! The exchanges and base tokens of each chain, as CoW's competition rules list them.

use alloy_primitives::{Address, B256, address, b256};

use super::{Exchanges, Protocol, V2Fork, V3Deployment};
use crate::protocol::network::Network;

/// What the deployments of a fork share: its name, its fee and the hash of its pairs' code.
type Flavour = (Protocol, Option<u16>, B256);

const UNISWAP: Flavour = (
    Protocol::UniswapV2,
    Some(30),
    b256!("0x96e8ac4277198ff8b6f785478aa9a39f403cb768dd02cbee326c3e7da348845f"),
);
const SUSHI: Flavour = (
    Protocol::Sushi,
    Some(30),
    b256!("0xe18a34eb0e04b04f7a0ac29a6e80748dca96319b42c54d679cb821dca90c6303"),
);
const PANCAKE: Flavour = (
    Protocol::Pancake,
    Some(25),
    b256!("0x57224589c67f3f30a6b0d7a1b54cf3153ab84563bc609ef41dfb34f8b2974d2d"),
);
const PANCAKE_ON_BNB: Flavour = (
    Protocol::Pancake,
    Some(25),
    b256!("0x00fb7f630766e6a796048ea87d01acd3068e8ff67d078148a3fa3f4a84f69bd5"),
);
const SWAPR: Flavour = (
    Protocol::Swapr,
    None,
    b256!("0xd306a548755b9295ee49cc729e13ca4a45e00199bbd890fa146da43a50571776"),
);
const HONEYSWAP: Flavour = (
    Protocol::Honeyswap,
    Some(30),
    b256!("0x3f88503e8580ab941773b59034fb4b2a63e86dbc031b3633a925533ad3ed2b93"),
);
const BAOSWAP: Flavour = (
    Protocol::Baoswap,
    Some(30),
    b256!("0x0bae3ead48c325ce433426d2e8e6b07dac10835baec21e163760682ea3d3520d"),
);

const fn fork(
    (protocol, fee_bps, code_hash): Flavour,
    factory: Address,
    router: Address,
) -> V2Fork {
    V2Fork { protocol, fee_bps, code_hash, factory, router }
}

const TIERS: &[u32] = &[100, 500, 3000, 10_000];

const V3_ON_ETHEREUM: V3Deployment = V3Deployment {
    factory: address!("0x1f98431c8ad98523631ae4a59f267346ea31f984"),
    quoter: address!("0x61ffe014ba17989e743c5f6cb21bf9697530b21e"),
    router: address!("0x68b3465833fb72a70ecdf485e0e4c7bd8665fc45"),
    multicall: Some(address!("0x1f98415757620b543a52e61c46b32eb19261f984")),
    tick_lens: Some(address!("0xbfd8137f7d1516d3ea5ca83523914859ec47f573")),
    tiers: TIERS,
};

static MAINNET: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0xc02aaa39b223fe8d0a0e5c4f27ead9083c756cc2"),
        address!("0x6b175474e89094c44da98b954eedeac495271d0f"),
        address!("0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"),
        address!("0xdac17f958d2ee523a2206206994597c13d831ec7"),
        address!("0xc00e94cb662c3520282e6f5717214004a7f26888"),
        address!("0x9f8f72aa9304c8b593d555f12ef6589cc3a579a2"),
        address!("0x2260fac5e5542a773aa44fbcfedf7c193bc2c599"),
        address!("0x6810e776880c02933d47db1b9fc05908e5386b96"),
    ],
    base_symbols: &["WETH", "DAI", "USDC", "USDT", "COMP", "MKR", "WBTC", "GNO"],
    v2: &[
        fork(
            UNISWAP,
            address!("0x5c69bee701ef814a2b6a3edd4b1652cb9cc5aa6f"),
            address!("0x7a250d5630b4cf539739df2c5dacb4c659f2488d"),
        ),
        fork(
            SUSHI,
            address!("0xc0aee478e3658e2610c5f7a4a2e1777ce9e4f2ac"),
            address!("0xd9e1ce17f2641f24ae83637ab66a2cca9c378b9f"),
        ),
        fork(
            PANCAKE,
            address!("0x1097053fd2ea711dad45caccc45eff7548fcb362"),
            address!("0xeff92a263d31888d860bd50809a8d171709b7b1c"),
        ),
        fork(
            SWAPR,
            address!("0xd34971bab6e5e356fd250715f5de0492bb070452"),
            address!("0xb9960d9bca016e9748be75dd52f02188b9d0829f"),
        ),
    ],
    v3: Some(V3_ON_ETHEREUM),
    has_balancer: true,
};

static ARBITRUM: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0x82af49447d8a07e3bd95bd0d56f35241523fbab1"),
        address!("0xaf88d065e77c8cc2239327c5edb3a432268e5831"),
        address!("0xfd086bc7cd5c481dcc9c85ebe478a1c0b69fcbb9"),
        address!("0xda10009cbd5d07dd0cecc66161fc93d7c9000da1"),
        address!("0xa0b862f60edef4452f25b4160f177db44deb6cf1"),
    ],
    base_symbols: &["WETH", "USDC", "USDT", "DAI", "GNO"],
    v2: &[
        fork(
            UNISWAP,
            address!("0xf1d7cc64fb4452f05c498126312ebe29f30fbcf9"),
            address!("0x4752ba5dbc23f44d87826276bf6fd6b1c372ad24"),
        ),
        fork(
            SUSHI,
            address!("0xc35dadb65012ec5796536bd9864ed8773abc74c4"),
            address!("0x1b02da8cb0d097eb8d57a175b88c7d8b47997506"),
        ),
        fork(
            PANCAKE,
            address!("0x02a84c1b3bbd7401a5f7fa98a384ebc70bb5749e"),
            address!("0x8cfe327cec66d1c090dd72bd0ff11d690c33a2eb"),
        ),
        fork(
            SWAPR,
            address!("0x359f20ad0f42d75a5077e65f30274cabe6f4f01a"),
            address!("0x530476d5583724a89c8841eb6da76e7af4c0f17e"),
        ),
    ],
    v3: Some(V3Deployment {
        multicall: Some(address!("0xadf885960b47ea2cd9b55e6dac6b42b7cb2806db")),
        ..V3_ON_ETHEREUM
    }),
    has_balancer: true,
};

static BASE: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0x4200000000000000000000000000000000000006"),
        address!("0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"),
        address!("0x50c5725949a6f0c72e6c4a641f24049a917db0cb"),
    ],
    base_symbols: &["WETH", "USDC", "DAI"],
    v2: &[fork(
        UNISWAP,
        address!("0x8909dc15e40173ff4699343b6eb8132c65e18ec6"),
        address!("0x4752ba5dbc23f44d87826276bf6fd6b1c372ad24"),
    )],
    v3: Some(V3Deployment {
        factory: address!("0x33128a8fc17869897dce68ed026d694621f6fdfd"),
        quoter: address!("0x3d4e44eb1374240ce5f1b871ab261cd16335b76a"),
        router: address!("0x2626664c2603336e57b271c5c0b26f421741e481"),
        multicall: Some(address!("0x091e99cb1c49331a94dd62755d168e941abd0693")),
        tick_lens: Some(address!("0x0cdee061c75d43c82520ed998c23ac2991c9ac6d")),
        tiers: &[100, 200, 300, 400, 500, 3000, 10_000],
    }),
    has_balancer: true,
};

static GNOSIS: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0xe91d153e0b41518a2ce8dd3d7944fa863463a97d"),
        address!("0x71850b7e9ee3f13ab46d67167341e4bdc905eef9"),
        address!("0x4ecaba5870353805a9f068101a40e0f32ed605c6"),
        address!("0xddafbb505ad214d7b80b1f830fccc89b60fb7a83"),
        address!("0xb1950fb2c9c0cbc8553578c67db52aa110a93393"),
        address!("0x8e5bbbb09ed1ebde8674cda39a0c169401db4252"),
        address!("0x9c58bacc331c9aa871afd802db6379a98e80cedb"),
        address!("0xb7d311e2eb55f2f68a9440da38e7989210b9a05e"),
        address!("0x0905ab807f8fd040255f0cf8fa14756c1d824931"),
        address!("0x6a023ccd1ff6f2045c3309768ead9e68f978f6e1"),
        address!("0x6c76971f98945ae98dd7d4dfca8711ebea946ea6"),
        address!("0xaf204776c7245bf4147c2612bf6e5972ee483701"),
        address!("0x2a22f9c3b484c3629090feed35f17ff8f88f76f0"),
    ],
    base_symbols: &[
        "WXDAI", "HNY", "USDT", "USDC", "sUSD", "WBTC", "GNO", "STAKE", "xOWL", "WETH", "wstETH",
        "sDAI", "USDC.e",
    ],
    v2: &[
        fork(
            SUSHI,
            address!("0xc35dadb65012ec5796536bd9864ed8773abc74c4"),
            address!("0x1b02da8cb0d097eb8d57a175b88c7d8b47997506"),
        ),
        fork(
            SWAPR,
            address!("0x5d48c95adffd4b40c1aaadc4e08fc44117e02179"),
            address!("0xe43e60736b1cb4a75ad25240e2f9a62bff65c0c0"),
        ),
        fork(
            HONEYSWAP,
            address!("0xa818b4f111ccac7aa31d0bcc0806d64f2e0737d7"),
            address!("0x1c232f01118cb8b424793ae03f870aa7d0ac7f77"),
        ),
        fork(
            BAOSWAP,
            address!("0x45de240fbe2077dd3e711299538a09854fae9c9b"),
            address!("0x6093aebac87d62b1a5a4ceec91204e35020e38be"),
        ),
    ],
    v3: None,
    has_balancer: true,
};

static POLYGON: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0x0d500b1d8e8ef31e21c99d1db9a6444d3adf1270"),
        address!("0x3c499c542cef5e3811e1192ce70d8cc03d5c3359"),
        address!("0xc2132d05d31c914a87c6611c10748aeb04b58e8f"),
    ],
    base_symbols: &["WPOL", "USDC", "USDT"],
    v2: &[fork(
        UNISWAP,
        address!("0x9e5a52f57b3038f1b8eee45f28b3c1967e22799c"),
        address!("0xedf6066a2b290c185783862c7f4776a2c8077ad1"),
    )],
    v3: Some(V3_ON_ETHEREUM),
    has_balancer: true,
};

static AVALANCHE: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0xb31f66aa3c1e785363f0875a1b74e27b85fd66c7"),
        address!("0xb97ef9ef8734c71904d8002f8b6bc66dd9c48a6e"),
        address!("0x9702230a8ea53601f5cd2dc00fdbc13d4df4a8c7"),
    ],
    base_symbols: &["WAVAX", "USDC", "USDT"],
    v2: &[fork(
        UNISWAP,
        address!("0x9e5a52f57b3038f1b8eee45f28b3c1967e22799c"),
        address!("0x4752ba5dbc23f44d87826276bf6fd6b1c372ad24"),
    )],
    v3: Some(V3Deployment {
        factory: address!("0x740b1c1de25031c31ff4fc9a62f554a55cdc1bad"),
        quoter: address!("0xbe0f5544ec67e9b3b2d979aaa43f18fd87e6257f"),
        router: address!("0xbb00ff08d01d300023c629e8ffffcb65a5a578ce"),
        multicall: Some(address!("0x0139141cd4ee88df3cdb65881d411bae271ef0c2")),
        tick_lens: Some(address!("0xeb9ffc8bf81b4ffd11fb6a63a6b0f098c6e21950")),
        tiers: TIERS,
    }),
    has_balancer: true,
};

static BNB: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0xbb4cdb9cbd36b01bd1cbaebf2de08d9173bc095c"),
        address!("0xe9e7cea3dedca5984780bafc599bd69add087d56"),
        address!("0x55d398326f99059ff775485246999027b3197955"),
        address!("0x2170ed0880ac9a755fd29b2688956bd959f933f8"),
    ],
    base_symbols: &["WBNB", "BUSD", "USDT", "WETH"],
    v2: &[
        fork(
            UNISWAP,
            address!("0x8909dc15e40173ff4699343b6eb8132c65e18ec6"),
            address!("0x4752ba5dbc23f44d87826276bf6fd6b1c372ad24"),
        ),
        fork(
            PANCAKE_ON_BNB,
            address!("0xca143ce32fe78f1f7019d7d551a6402fc5350c73"),
            address!("0x10ed43c718714eb63d5aa57b78b54704e256024e"),
        ),
    ],
    v3: Some(V3Deployment {
        factory: address!("0xdb1d10011ad0ff90774d0c6bb92e5c5c8b4461f7"),
        quoter: address!("0x78d78e420da98ad378d7799be8f4af69033eb077"),
        router: address!("0xb971ef87ede563556b2ed4b1c0b0019111dd85d2"),
        multicall: Some(address!("0x963df249ed09c358a4819e39d9cd5736c3087184")),
        tick_lens: Some(address!("0xd9270014d396281579760619ccf4c3af0501a47c")),
        tiers: TIERS,
    }),
    has_balancer: false,
};

static INK: Exchanges = Exchanges {
    is_baseline: false,
    base_tokens: &[address!("0x4200000000000000000000000000000000000006")],
    base_symbols: &["WETH"],
    v2: &[],
    v3: Some(V3Deployment {
        factory: address!("0x640887a9ba3a9c53ed27d0f7e8246a4f933f3424"),
        quoter: address!("0x96b572d2d880cf2fa2563651bd23ade6f5516652"),
        router: address!("0x177778f19e89dd1012bdbe603f144088a95c4b53"),
        multicall: Some(address!("0xa0fcec583aee6176527c07b198e5561722332014")),
        tick_lens: Some(address!("0x3e6dba802d62aba2361dd632fbc9f547aa6789ae")),
        tiers: TIERS,
    }),
    has_balancer: false,
};

static LINEA: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0xe5d7c2a44ffddf6b295a15c148167daaaf5cf34f"),
        address!("0x176211869ca2b568f2a7d4ee941e073a821ee1ff"),
        address!("0xa219439258ca9da29e9cc4ce5596924745e12b93"),
    ],
    base_symbols: &["WETH", "USDC", "USDT"],
    v2: &[],
    v3: Some(V3Deployment {
        factory: address!("0x31fafd4889fa1269f7a13a66ee0fb458f27d72a9"),
        quoter: address!("0x42be4d6527829fefa1493e1fb9f3676d2425c3c1"),
        router: address!("0x3d4e44eb1374240ce5f1b871ab261cd16335b76a"),
        multicall: Some(address!("0x93e253d101519578a8df0bce2a43d8292bfb3a1f")),
        tick_lens: Some(address!("0x3334d83e224af5ef9c2e7dda7c7c98efd9621fa9")),
        tiers: TIERS,
    }),
    has_balancer: false,
};

static PLASMA: Exchanges = Exchanges {
    is_baseline: true,
    base_tokens: &[
        address!("0x9895d81bb462a195b4922ed7de0e3acd007c32cb"),
        address!("0xb8ce59fc3717ada4c02eadf9682a9e934f625ebb"),
        address!("0x6100e367285b01f48d07953803a2d8dca5d19873"),
    ],
    base_symbols: &["WETH", "USDT0", "WXPL"],
    v2: &[],
    v3: Some(V3Deployment {
        factory: address!("0xcb2436774c3e191c85056d248ef4260ce5f27a9d"),
        quoter: address!("0xaa52bb8110fe38d0d2d2af0b85c3a3ee622ca455"),
        router: address!("0x807f4e281b7a3b324825c64ca53c69f0b418de40"),
        multicall: None,
        tick_lens: None,
        tiers: TIERS,
    }),
    has_balancer: false,
};

impl Exchanges {
    /// The exchanges of a chain. They stand apart from its other facts, so that a program that
    /// looks at no pool does not carry them.
    pub(crate) fn of(network: Network) -> Option<&'static Self> {
        Some(match network {
            Network::Mainnet => &MAINNET,
            Network::Arbitrum => &ARBITRUM,
            Network::Base => &BASE,
            Network::Gnosis => &GNOSIS,
            Network::Polygon => &POLYGON,
            Network::Avalanche => &AVALANCHE,
            Network::Bnb => &BNB,
            Network::Ink => &INK,
            Network::Linea => &LINEA,
            Network::Plasma => &PLASMA,
            Network::Sepolia => return None,
        })
    }
}
