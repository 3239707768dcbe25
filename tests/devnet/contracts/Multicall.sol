// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

/// Stands in for Multicall3, whose makers publish no npm package. Like it, it limits no call's gas.
contract Multicall3 {
    struct Call { address target; bool allowFailure; bytes data; }
    struct PaidCall { address target; bool allowFailure; uint256 value; bytes data; }
    struct Outcome { bool success; bytes data; }

    function aggregate3(Call[] calldata calls) external payable returns (Outcome[] memory outcomes) {
        outcomes = new Outcome[](calls.length);
        for (uint256 i; i < calls.length; i++) {
            outcomes[i] = run(calls[i].target, calls[i].allowFailure, 0, calls[i].data);
        }
    }

    function aggregate3Value(PaidCall[] calldata calls) external payable returns (Outcome[] memory outcomes) {
        outcomes = new Outcome[](calls.length);
        uint256 paid;
        for (uint256 i; i < calls.length; i++) {
            paid += calls[i].value;
            outcomes[i] = run(calls[i].target, calls[i].allowFailure, calls[i].value, calls[i].data);
        }
        require(paid == msg.value, "Multicall3: value mismatch");
    }

    function getBlockNumber() external view returns (uint256) {
        return block.number;
    }

    function run(address target, bool allowFailure, uint256 value, bytes calldata data) private returns (Outcome memory) {
        (bool success, bytes memory returned) = target.call{value: value}(data);
        require(success || allowFailure, "Multicall3: call failed");
        return Outcome(success, returned);
    }
}
