/* Every command, in the order of help. A row NAME refers to NAME_command, which its own file defines. */
COMMAND(spec)
COMMAND(features)
COMMAND(policy)
COMMAND(register)
COMMAND(checkpoint)
COMMAND(restore)
COMMAND(help)
