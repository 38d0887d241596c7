# The compiled files of a wheel, which all lie in the package's directory.

set_property(TARGET warpfit warpfit_python PROPERTY INSTALL_RPATH $ORIGIN)
install(TARGETS warpfit warpfit_python LIBRARY DESTINATION warpfit)

# fmt is the one library we link that a Linux system need not have.
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
  get_target_property(fmt_file fmt::fmt LOCATION)
  file(REAL_PATH ${fmt_file} fmt_file)
  install(FILES ${fmt_file} DESTINATION warpfit RENAME $<TARGET_SONAME_FILE_NAME:fmt::fmt>)
endif()

if(TARGET warpfit_cuda)
  # NVIDIA's wheels, on which PyTorch's depend; a conda environment; then the toolkit.
  set_property(TARGET warpfit_cuda PROPERTY INSTALL_RPATH
               $ORIGIN/../nvidia/cu13/lib $ORIGIN/../../.. ${WARPFIT_CUDA_LIBRARY_DIRS})
  install(TARGETS warpfit_cuda LIBRARY DESTINATION warpfit)
endif()
