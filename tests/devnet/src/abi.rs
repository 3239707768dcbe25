//! The functions and events of the contracts on the devnet.
#![allow(missing_docs, reason = "the Solidity signatures are the documentation")]

alloy_sol_types::sol! {
    // GPv2
    struct Order {
        address sellToken; address buyToken; address receiver; uint256 sellAmount;
        uint256 buyAmount; uint32 validTo; bytes32 appData; uint256 feeAmount; string kind;
        bool partiallyFillable; string sellTokenBalance; string buyTokenBalance;
    }
    struct TradeData {
        uint256 sellTokenIndex; uint256 buyTokenIndex; address receiver; uint256 sellAmount;
        uint256 buyAmount; uint32 validTo; bytes32 appData; uint256 feeAmount; uint256 flags;
        uint256 executedAmount; bytes signature;
    }
    #[derive(Debug)]
    struct Interaction { address target; uint256 value; bytes callData; }
    struct SwapStep {
        bytes32 poolId; uint256 assetInIndex; uint256 assetOutIndex; uint256 amount; bytes userData;
    }
    function settle(
        address[] tokens, uint256[] clearingPrices, TradeData[] trades,
        Interaction[][3] interactions
    );
    function swap(SwapStep[] swaps, address[] tokens, TradeData trade);
    function setPreSignature(bytes orderUid, bool signed);
    function addSolver(address solver);
    function isSolver(address solver) returns (bool);
    event Trade(
        address indexed owner, address sellToken, address buyToken, uint256 sellAmount,
        uint256 buyAmount, uint256 feeAmount, bytes orderUid
    );

    // Tokens
    function initialize(string symbol, uint8 decimals, uint16 taxBps);
    function mint(address to, uint256 amount);
    function mintAndApprove(address to, uint256 amount, address spender);
    function approve(address spender, uint256 amount);
    function transfer(address to, uint256 amount);
    function balanceOf(address holder) returns (uint256);
    function deposit();
    function withdraw(uint256 amount);

    // Uniswap V2
    function getPair(address a, address b) returns (address);
    function addLiquidityETH(
        address token, uint256 amount, uint256 minAmount, uint256 minEth, address to,
        uint256 deadline
    );
    function swapExactTokensForTokens(
        uint256 amountIn, uint256 minOut, address[] path, address to, uint256 deadline
    );
    function swapTokensForExactTokens(
        uint256 amountOut, uint256 maxIn, address[] path, address to, uint256 deadline
    );

    // Stand-ins
    #[derive(Debug)]
    struct Hook { address target; bytes callData; uint256 gasLimit; }
    struct Loan { uint256 amount; address borrower; address lender; address token; }
    struct EthFlowOrder {
        address buyToken; address receiver; uint256 sellAmount; uint256 buyAmount; bytes32 appData;
        uint256 feeAmount; uint32 validTo; bool partiallyFillable; int64 quoteId;
    }
    function execute(Hook[] hooks);
    function note(string text);
    function fail();
    function createOrder(EthFlowOrder order);
    function invalidateOrder(EthFlowOrder order);
    function wrapAll();
    function wrappedSettle(bytes settleCall, bytes chain);
    function flashLoanAndSettle(Loan[] loans, bytes settleCall);
    function relay(bytes[] settleCalls);
    function relayInverted(bytes input);
}
