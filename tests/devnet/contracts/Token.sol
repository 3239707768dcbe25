// SPDX-License-Identifier: MIT
pragma solidity 0.8.28;

/// An ERC-20 that anyone can mint. It has no constructor, so its code can be put at any address.
contract Token {
    address constant TAX_COLLECTOR = 0x000000000000000000000000000000000000Fee5;

    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    uint256 public totalSupply;
    string public symbol;
    uint8 public decimals;
    uint16 public taxBps;

    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Approval(address indexed holder, address indexed spender, uint256 amount);

    function initialize(string calldata symbol_, uint8 decimals_, uint16 taxBps_) external {
        (symbol, decimals, taxBps) = (symbol_, decimals_, taxBps_);
    }

    function name() external view returns (string memory) {
        return symbol;
    }

    function mint(address to, uint256 amount) public {
        totalSupply += amount;
        balanceOf[to] += amount;
        emit Transfer(address(0), to, amount);
    }

    /// Funds a trader in one transaction, whether it is an account or a contract.
    function mintAndApprove(address to, uint256 amount, address spender) external {
        mint(to, amount);
        allowance[to][spender] = type(uint256).max;
        emit Approval(to, spender, type(uint256).max);
    }

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        moveTaxed(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        require(allowance[from][msg.sender] >= amount, "Token: allowance too low");
        allowance[from][msg.sender] -= amount;
        moveTaxed(from, to, amount);
        return true;
    }

    function moveTaxed(address from, address to, uint256 amount) private {
        uint256 tax = amount * taxBps / 10_000;
        move(from, to, amount - tax);
        if (tax > 0) move(from, TAX_COLLECTOR, tax);
    }

    function move(address from, address to, uint256 amount) private {
        require(balanceOf[from] >= amount, "Token: balance too low");
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        emit Transfer(from, to, amount);
    }
}
