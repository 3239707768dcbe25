// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

address constant SETTLEMENT = 0x9008D19f58AAbD9eD0D60971565AA8510560ab41;
address constant VAULT_RELAYER = 0xC92E8bdf79f0507f65a392b0ab4667716BFE0110;
address constant AUTHENTICATOR = 0x2c4c28DDBdAc9C5E7055b4C863b72eA0149D8aFE;
address constant WETH = 0x4200000000000000000000000000000000000006;
bytes4 constant VALID_SIGNATURE = 0x1626ba7e;

interface IERC20 {
    function approve(address spender, uint256 amount) external returns (bool);
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
}

interface IAuthenticator {
    function isSolver(address account) external view returns (bool);
}

function requireSolver(address account) view {
    require(IAuthenticator(AUTHENTICATOR).isSolver(account), "stand-in: not a solver");
}

/// Calls `target` and passes its revert data up unchanged.
function forward(address target, bytes memory input) {
    (bool ok, bytes memory output) = target.call(input);
    if (!ok) {
        assembly {
            revert(add(output, 32), mload(output))
        }
    }
}
