// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

// Stand-ins for the contracts that a settlement calls.

import "Common.sol";

contract HooksTrampoline {
    struct Hook {
        address target;
        bytes callData;
        uint256 gasLimit;
    }

    error NotASettlement();

    function execute(Hook[] calldata hooks) external {
        require(msg.sender == SETTLEMENT, NotASettlement());
        for (uint256 i; i < hooks.length; i++) {
            (bool ok,) = hooks[i].target.call{gas: hooks[i].gasLimit}(hooks[i].callData);
            ok; // A failing hook must not block the trade.
        }
    }
}

contract HookTarget {
    event Noted(string text);

    function note(string calldata text) external {
        emit Noted(text);
    }

    function fail() external pure {
        revert("HookTarget: failed on purpose");
    }
}

contract SmartWallet {
    address private immutable signer = msg.sender;

    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        (bytes32 r, bytes32 s) = abi.decode(signature, (bytes32, bytes32));
        return ecrecover(digest, uint8(signature[64]), r, s) == signer ? VALID_SIGNATURE : bytes4(0);
    }
}

interface IDomain {
    function domainSeparator() external view returns (bytes32);
}

contract EthFlow {
    bytes32 constant ORDER_TYPE_HASH = 0xd5a25ba2e97094ad7d83dc28a6572da797d6b3e7fc6663bd93efb789fc17e489;

    struct Request {
        address buyToken;
        address receiver;
        uint256 sellAmount;
        uint256 buyAmount;
        bytes32 appData;
        uint256 feeAmount;
        uint32 validTo;
        bool partiallyFillable;
        int64 quoteId;
    }

    struct Order {
        address sellToken;
        address buyToken;
        address receiver;
        uint256 sellAmount;
        uint256 buyAmount;
        uint32 validTo;
        bytes32 appData;
        uint256 feeAmount;
        bytes32 kind;
        bool partiallyFillable;
        bytes32 sellTokenBalance;
        bytes32 buyTokenBalance;
    }

    struct Signature {
        uint8 scheme;
        bytes data;
    }

    struct Placement {
        address user;
        uint32 validTo;
    }

    mapping(bytes32 digest => Placement) public orders;

    event OrderPlacement(address indexed sender, Order order, Signature signature, bytes data);

    function createOrder(Request calldata request) external payable {
        require(msg.value == request.sellAmount + request.feeAmount, "stand-in: wrong deposit");
        Order memory order;
        order.sellToken = WETH;
        order.buyToken = request.buyToken;
        order.receiver = request.receiver;
        order.sellAmount = request.sellAmount;
        order.buyAmount = request.buyAmount;
        order.validTo = type(uint32).max;
        order.appData = request.appData;
        order.feeAmount = request.feeAmount;
        order.kind = keccak256("sell");
        order.partiallyFillable = request.partiallyFillable;
        order.sellTokenBalance = order.buyTokenBalance = keccak256("erc20");

        bytes32 structHash = keccak256(abi.encode(ORDER_TYPE_HASH, order));
        bytes32 domain = IDomain(SETTLEMENT).domainSeparator();
        orders[keccak256(abi.encodePacked("\x19\x01", domain, structHash))] = Placement(msg.sender, request.validTo);
        Signature memory signature = Signature(0, abi.encodePacked(this));
        emit OrderPlacement(msg.sender, order, signature, abi.encodePacked(request.quoteId, request.validTo));
    }

    function wrapAll() external {
        (bool ok,) = WETH.call{value: address(this).balance}("");
        require(ok, "stand-in: cannot wrap");
        IERC20(WETH).approve(VAULT_RELAYER, type(uint256).max);
    }

    function isValidSignature(bytes32 digest, bytes calldata) external view returns (bytes4) {
        return orders[digest].validTo >= block.timestamp ? VALID_SIGNATURE : bytes4(0);
    }
}

/// Has no pools: it fills a single step from its own balance, paying the amount in `userData`.
contract BalancerVault {
    struct Step {
        bytes32 poolId;
        uint256 assetInIndex;
        uint256 assetOutIndex;
        uint256 amount;
        bytes userData;
    }

    struct Funds {
        address sender;
        bool fromInternalBalance;
        address recipient;
        bool toInternalBalance;
    }

    function batchSwap(uint8, Step[] memory steps, IERC20[] memory assets, Funds memory funds, int256[] memory, uint256)
        external
        returns (int256[] memory deltas)
    {
        require(msg.sender == VAULT_RELAYER, "stand-in: not the relayer");
        Step memory step = steps[0];
        uint256 amountOut = abi.decode(step.userData, (uint256));
        assets[step.assetInIndex].transferFrom(funds.sender, address(this), step.amount);
        assets[step.assetOutIndex].transfer(funds.recipient, amountOut);
        deltas = new int256[](assets.length);
        deltas[step.assetInIndex] = int256(step.amount);
        deltas[step.assetOutIndex] = -int256(amountOut);
    }
}
