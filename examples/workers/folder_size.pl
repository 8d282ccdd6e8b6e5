# Adds up the sizes of the files under a folder, one task for each folder:
#   cleave run folder-size -i /usr/share
# It speaks the whole of docs/worker-protocol.md with no module.
use strict;
use warnings;

open my $requests, '<&=:raw', 3 or die "not started by Cleave as a worker: $!\n";
open my $replies,  '>&=:raw', 4 or die "not started by Cleave as a worker: $!\n";
$replies->autoflush;

sub reply {
    my ($verb, @fields) = @_;
    print $replies join(' ', $verb, map { length } @fields), "\n", @fields;
}

sub entries {
    my ($folder) = @_;
    opendir my $listing, $folder or die "cannot list $folder: $!\n";
    return map { "$folder/$_" } grep { $_ ne '.' && $_ ne '..' } readdir $listing;
}

sub run {
    my ($folder) = @_;
    my @subfolders = grep { !-l && -d } entries($folder);
    return @subfolders ? ('split', @subfolders) : merge($folder);
}

sub merge {
    my ($folder, @subtotals) = @_;
    my $bytes = 0;
    $bytes += $_ for @subtotals, map { -s || 0 } grep { !-l && -f } entries($folder);
    return ('result', "$bytes\n");
}

while (my $header = <$requests>) {
    my ($verb, @lengths) = split ' ', $header;
    my @fields = map { read($requests, my $field, $_) == $_ or exit; $field } @lengths;
    next if $verb eq 'job';
    my @reply = eval { $verb eq 'run' ? run(@fields) : merge(@fields) };
    reply(@reply ? @reply : ('error', $@ =~ s/\n\z//r));
}
