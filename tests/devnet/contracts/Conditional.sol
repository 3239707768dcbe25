// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

// Stand-ins for orders with a life of their own: TWAPs, and EthFlow's refunds. They are ours, and
// share only their interfaces with CoW's contracts.

import "Common.sol";
import {EthFlow, IDomain} from "Periphery.sol";

address constant COMPOSABLE_COW = 0xfdaFc9d1902f4e0b84f65F49f244b32b31013b74;
address constant TWAP_HANDLER = 0x6cF1e9cA41f7611dEf408122793c358a3d11E5a5;
bytes32 constant TYPE_HASH = 0xd5a25ba2e97094ad7d83dc28a6572da797d6b3e7fc6663bd93efb789fc17e489;

struct Params {
    address handler;
    bytes32 salt;
    bytes staticInput;
}

function digestOf(EthFlow.Order memory order) view returns (bytes32) {
    bytes32 domain = IDomain(SETTLEMENT).domainSeparator();
    return keccak256(abi.encodePacked("\x19\x01", domain, keccak256(abi.encode(TYPE_HASH, order))));
}

/// Stands in for ComposableCoW. The context of an order is always the time of its creation.
contract ConditionalOrders {
    mapping(address owner => mapping(bytes32 id => bool)) public singleOrders;
    mapping(address owner => mapping(bytes32 id => bytes32)) public cabinet;

    event ConditionalOrderCreated(address indexed owner, Params params);

    function createWithContext(Params calldata params, address, bytes calldata, bool dispatch) external {
        bytes32 id = keccak256(abi.encode(params));
        singleOrders[msg.sender][id] = true;
        cabinet[msg.sender][id] = bytes32(block.timestamp);
        if (dispatch) emit ConditionalOrderCreated(msg.sender, params);
    }

    function remove(bytes32 id) external {
        singleOrders[msg.sender][id] = false;
        cabinet[msg.sender][id] = 0;
    }
}

/// Stands in for a Safe with the TWAP handler: it vouches for the part that is due, and no other.
contract TwapWallet {
    struct Payload {
        bytes32[] proof;
        Params params;
        bytes offchainInput;
    }

    struct Terms {
        address sellToken;
        address buyToken;
        address receiver;
        uint256 partSellAmount;
        uint256 minPartLimit;
        uint256 t0;
        uint256 n;
        uint256 t;
        uint256 span;
        bytes32 appData;
    }

    address private immutable signer = msg.sender;

    function act(address target, bytes calldata input) external {
        require(msg.sender == signer, "stand-in: not the signer");
        forward(target, input);
    }

    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        require(bytes4(signature) == 0x5fd7e97d, "stand-in: not a Safe's signature");
        (,,, bytes memory payload) = abi.decode(signature[4:], (bytes32, bytes32, bytes, bytes));
        return digestOf(duePart(abi.decode(payload, (Payload)).params)) == digest ? VALID_SIGNATURE : bytes4(0);
    }

    function duePart(Params memory params) private view returns (EthFlow.Order memory order) {
        bytes32 id = keccak256(abi.encode(params));
        ConditionalOrders registry = ConditionalOrders(COMPOSABLE_COW);
        require(params.handler == TWAP_HANDLER && registry.singleOrders(address(this), id), "stand-in: not authorised");
        Terms memory terms = abi.decode(params.staticInput, (Terms));
        uint256 start = terms.t0 > 0 ? terms.t0 : uint256(registry.cabinet(address(this), id));
        uint256 index = (block.timestamp - start) / terms.t;
        require(index < terms.n, "stand-in: the TWAP has ended");
        order.sellToken = terms.sellToken;
        order.buyToken = terms.buyToken;
        order.receiver = terms.receiver;
        order.sellAmount = terms.partSellAmount;
        order.buyAmount = terms.minPartLimit;
        order.validTo = uint32(start + index * terms.t + (terms.span > 0 ? terms.span : terms.t) - 1);
        order.appData = terms.appData;
        order.kind = keccak256("sell");
        order.sellTokenBalance = order.buyTokenBalance = keccak256("erc20");
    }
}

/// EthFlow with refunds, for orders of which nothing was sold.
contract RefundingEthFlow is EthFlow {
    address private constant REFUNDED = address(type(uint160).max);

    function invalidateOrder(Request calldata request) external {
        Order memory order;
        order.sellToken = WETH;
        order.buyToken = request.buyToken;
        order.receiver = request.receiver;
        order.sellAmount = request.sellAmount;
        order.buyAmount = request.buyAmount;
        order.validTo = type(uint32).max;
        order.appData = request.appData;
        order.kind = keccak256("sell");
        order.partiallyFillable = request.partiallyFillable;
        order.sellTokenBalance = order.buyTokenBalance = keccak256("erc20");

        Placement storage placement = orders[digestOf(order)];
        address user = placement.user;
        require(user != address(0) && user != REFUNDED, "stand-in: nothing to refund");
        require(msg.sender == user || placement.validTo < block.timestamp, "stand-in: still open");
        placement.user = REFUNDED;
        (bool ok,) = user.call{value: request.sellAmount}("");
        require(ok, "stand-in: cannot refund");
    }
}
