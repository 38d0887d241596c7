# Source this in bash to run the pack's programs by hand.

WARPFIT_PACK=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# The directories that may hold CUDA: the toolkit's, then pip's.
WARPFIT_CUDA_ROOTS=("${CUDA_HOME:-/usr/local/cuda}")
if command -v nvcc >/dev/null; then
  WARPFIT_CUDA_ROOTS+=("$(dirname "$(readlink -f "$(command -v nvcc)")")/..")
fi
WARPFIT_CUDA_ROOTS+=("$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/nvidia/cu13")

# The Python peers bring their own CUDA libraries, so they keep the path as it was.
export WARPFIT_PEER_LIBRARY_PATH=${WARPFIT_PEER_LIBRARY_PATH-${LD_LIBRARY_PATH-}}
export WARPFIT_PYTHON=$WARPFIT_PACK/tools/peer-python

LD_LIBRARY_PATH=$WARPFIT_PACK/lib${WARPFIT_PEER_LIBRARY_PATH:+:$WARPFIT_PEER_LIBRARY_PATH}
for warpfit_root in "${WARPFIT_CUDA_ROOTS[@]}"; do
  LD_LIBRARY_PATH+=:$warpfit_root/lib64:$warpfit_root/lib
done
export LD_LIBRARY_PATH
export PATH=$WARPFIT_PACK/bin:$PATH:${WARPFIT_CUDA_ROOTS[0]}/bin
export WARPFIT_SOURCE=$WARPFIT_PACK/src
if [[ -d $WARPFIT_PACK/data ]]; then export WARPFIT_DATA=$WARPFIT_PACK/data; fi
