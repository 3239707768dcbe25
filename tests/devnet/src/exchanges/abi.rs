//! The functions of Uniswap and Balancer that the devnet calls.

alloy_sol_types::sol! {
    function createPair(address a, address b);

    struct V3Swap {
        address tokenIn; address tokenOut; uint24 fee; address recipient; uint256 amount;
        uint256 limit; uint160 priceLimit;
    }
    struct Position {
        address token0; address token1; uint24 fee; int24 lower; int24 upper; uint256 amount0;
        uint256 amount1; uint256 least0; uint256 least1; address recipient; uint256 deadline;
    }
    function enableFeeAmount(uint24 fee, int24 spacing);
    function getPool(address a, address b, uint24 fee) returns (address);
    function createAndInitializePoolIfNecessary(address a, address b, uint24 fee, uint160 price);
    function mint(Position position);
    function multicall(bytes[] calls);
    function slot0() returns (uint160 price, int24 tick);
    function liquidity() returns (uint128);
    function ticks(int24 tick) returns (uint128 gross, int128 net);
    function exactInputSingle(V3Swap swap);
    function exactOutputSingle(V3Swap swap);

    struct VaultSwap {
        bytes32 pool; uint8 kind; address tokenIn; address tokenOut; uint256 amount; bytes data;
    }
    struct Funds { address sender; bool fromInternal; address recipient; bool toInternal; }
    struct Join { address[] tokens; uint256[] most; bytes data; bool fromInternal; }
    function create(
        string name, string symbol, address[] tokens, uint256[] weights, address[] rateProviders,
        uint256 fee, address owner
    );
    function joinPool(bytes32 pool, address sender, address recipient, Join join);
    function getPoolTokens(bytes32 pool) returns (address[] tokens, uint256[] balances);
    function swap(VaultSwap swap, Funds funds, uint256 limit, uint256 deadline);
}
