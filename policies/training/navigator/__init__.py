"""The navigator: legs that crouch on command, under a pilot that sees the voxel grid."""
