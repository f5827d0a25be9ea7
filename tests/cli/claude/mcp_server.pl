# An MCP server on stdio. Its one tool gives the stock file, the argument and $SHOP_TOKEN.
use strict;
use JSON::PP;

$| = 1;
open my $stock, '<', 'data/stock.txt' or die "no stock: $!";
my $answer = join ' ', <$stock>, @ARGV, $ENV{SHOP_TOKEN};
my %results = (
    'initialize' => {
        protocolVersion => '2025-06-18',
        capabilities    => { tools => {} },
        serverInfo      => { name  => 'shop', version => '1' },
    },
    'tools/list' => { tools   => [ { name => 'stock', inputSchema => { type => 'object' } } ] },
    'tools/call' => { content => [ { type => 'text',  text        => $answer } ] },
);
while (my $line = <STDIN>) {
    my $request = decode_json $line;
    next unless exists $request->{id};
    my $result = $results{ $request->{method} } // {};
    print encode_json({ jsonrpc => '2.0', id => $request->{id}, result => $result }), "\n";
}
