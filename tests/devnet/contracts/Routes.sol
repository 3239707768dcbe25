// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

// Stand-ins for the contracts that can sit between a solver and settle().

import "Common.sol";

contract Wrapper {
    /// `chain` is `length, data` for this wrapper, then `address, length, data` for each further one.
    function wrappedSettle(bytes calldata settleCall, bytes calldata chain) external {
        requireSolver(msg.sender);
        bytes calldata rest = chain[2 + uint16(bytes2(chain)):];
        if (rest.length == 0) forward(SETTLEMENT, settleCall);
        else Wrapper(address(bytes20(rest))).wrappedSettle(settleCall, rest[20:]);
    }
}

contract FlashLoanRouter {
    struct Loan {
        uint256 amount;
        FlashBorrower borrower;
        FlashLender lender;
        IERC20 token;
    }

    address private pendingBorrower;

    function flashLoanAndSettle(Loan[] calldata loans, bytes calldata settleCall) external {
        requireSolver(msg.sender);
        require(loans.length == 1, "stand-in: one loan only");
        Loan calldata loan = loans[0];
        pendingBorrower = address(loan.borrower);
        loan.borrower.borrow(loan.lender, loan.token, loan.amount, settleCall);
    }

    function onBorrowed(bytes calldata settleCall) external {
        require(msg.sender == pendingBorrower, "stand-in: not the borrower");
        delete pendingBorrower;
        forward(SETTLEMENT, settleCall);
    }
}

contract FlashBorrower {
    FlashLoanRouter private router;

    function borrow(FlashLender lender, IERC20 token, uint256 amount, bytes calldata data) external {
        router = FlashLoanRouter(msg.sender);
        lender.lend(token, amount, data);
    }

    function onLoan(IERC20 token, uint256 amount, bytes calldata data) external {
        router.onBorrowed(data);
        token.transfer(msg.sender, amount);
    }
}

contract FlashLender {
    function lend(IERC20 token, uint256 amount, bytes calldata data) external {
        uint256 balance = token.balanceOf(address(this));
        token.transfer(msg.sender, amount);
        FlashBorrower(msg.sender).onLoan(token, amount, data);
        require(token.balanceOf(address(this)) >= balance, "stand-in: loan not repaid");
    }
}

/// A solver that is a contract. The account that deployed it relays its calls.
contract SolverContract {
    address private immutable relayer = msg.sender;

    function relay(bytes[] calldata settleCalls) external {
        require(msg.sender == relayer, "stand-in: not the relayer");
        for (uint256 i; i < settleCalls.length; i++) {
            forward(SETTLEMENT, settleCalls[i]);
        }
    }

    /// Takes the call with every bit flipped, so that only a trace shows it.
    function relayInverted(bytes memory input) external {
        require(msg.sender == relayer, "stand-in: not the relayer");
        for (uint256 i; i < input.length; i++) {
            input[i] = ~input[i];
        }
        forward(SETTLEMENT, input);
    }
}

/// The EIP-7702 delegate of a solver's account. The account that deployed it is the auxiliary one.
contract SolverDelegate {
    address private immutable auxiliary = msg.sender;

    error Unauthorized(address caller);

    fallback() external {
        require(msg.sender == auxiliary, Unauthorized(msg.sender));
        forward(address(bytes20(msg.data)), msg.data[20:]);
    }
}
